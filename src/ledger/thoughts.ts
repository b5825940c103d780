import type { Opening } from "../engine/opening.ts";
import type { RuleIndex } from "../engine/rule-index.ts";
import type { CallReport } from "../engine/turn-calls.ts";
import type { Args } from "../expressions/expression.ts";
import { thoughtText } from "../policy/think-tool.ts";
import type { Outcome } from "../rules/call.ts";
import { type Memory, table } from "../rules/memory.ts";
import { StoreBackend } from "../state/backend.ts";
import { memoryStore } from "../state/memory-store.ts";
import { type ConversationState, checkState } from "../state/state.ts";

export interface Thought {
  /** Its parts as one text. */
  readonly text: string;
  readonly args: Args;
  /** The calls that ran while it was fresh. */
  readonly calls: readonly { readonly tool: string; readonly args: Args; readonly outcome: Outcome }[];
}

/** A checkpoint is rewritten at each step, so it holds only the latest. Events carry them all. */
const KEPT_THOUGHTS = 50;

/** Each as JSON text, by its place in the order. */
const thoughts = table<string>("thought", "permits");
const count = table<number>("thoughts", "permits");
/** The place of the oldest that is kept. */
const oldest = table<number>("oldest-thought", "permits");

export function keepThoughts(
  ruleIndex: RuleIndex,
  memory: Memory,
  { fresh }: Opening,
  reports: readonly CallReport[],
): void {
  const ran = reports.flatMap(({ ended }) => ended ?? []);
  let length = memory.get(count, "") ?? 0;
  const calls = ran
    .filter(({ call }) => call.tool !== ruleIndex.thinkTool)
    .map(({ call: { tool, args }, outcome }) => ({ tool, args, outcome }));
  const last = fresh && calls.length > 0 ? memory.get(thoughts, String(length - 1)) : undefined;
  if (last) memory.set(thoughts, String(length - 1), JSON.stringify({ ...JSON.parse(last), calls }));
  for (const { call, outcome } of ran) {
    if (call.tool !== ruleIndex.thinkTool || outcome !== "succeeded") continue;
    const thought: Thought = {
      text: thoughtText(ruleIndex.policy.think?.fields ?? [], call.args),
      args: call.args,
      calls: [],
    };
    memory.set(thoughts, String(length++), JSON.stringify(thought));
    memory.set(count, "", length);
    forgetBefore(memory, length - KEPT_THOUGHTS);
  }
}

function forgetBefore(memory: Memory, place: number): void {
  const first = memory.get(oldest, "") ?? 0;
  for (let old = first; old < place; old++) memory.set(thoughts, String(old), undefined);
  if (first < place) memory.set(oldest, "", place);
}

export function listThoughts(memory: Memory): Thought[] {
  const first = memory.get(oldest, "") ?? 0;
  const length = (memory.get(count, "") ?? 0) - first;
  const kept = Array.from({ length }, (_, place) => memory.get(thoughts, String(first + place)));
  return kept.flatMap((text) => (text === undefined ? [] : JSON.parse(text)));
}

/** The thoughts in a saved state, in order. */
export function readThoughts(state: ConversationState): Thought[] {
  return new StoreBackend(checkState(state).id, memoryStore(), state).offline(listThoughts);
}
