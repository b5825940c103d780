import type { Decision } from "../engine/decision.ts";
import { lookupsFor, previewer } from "../engine/lookups.ts";
import { MENDING_LIMITS, oversizedLookups } from "../engine/mending-limits.ts";
import type { Args } from "../expressions/expression.ts";
import { canonicalJson } from "../json.ts";
import { endOpenStep } from "../ledger/end-step.ts";
import { runningSteps } from "../ledger/running.ts";
import type { Fix } from "../rules/call.ts";
import { table } from "../rules/memory.ts";
import type { Transaction, TransactionRunner } from "../state/transactions.ts";
import type { ToolCall } from "./calls.ts";
import { runJudging } from "./loading.ts";

interface PlainCall {
  readonly tool: string;
  readonly args: Args;
}

export interface RefusedCall extends PlainCall {
  readonly position: number;
  readonly ref?: string | undefined;
  /** Its own step made the lookups that its refusal asks for. */
  readonly isLookedUp?: boolean;
}

/** A call for toolrail to make. */
export interface Lookup extends PlainCall {
  readonly refused: RefusedCall;
}

/** How far the mending of one step's refusals has got. */
export interface Mending {
  readonly refused: readonly RefusedCall[];
  /** The lookups that the step made itself. */
  readonly own: readonly PlainCall[];
  readonly made: readonly PlainCall[];
  readonly rounds: number;
}

/** What to tell the model of a refused call, once no lookup is left to make. */
export interface Advice {
  readonly refused: RefusedCall;
  /** The rules that would still refuse it. */
  readonly rules: readonly string[];
  readonly text: string;
  /** The refusal no longer holds as it was written, even where toolrail has made no lookup for it. */
  readonly replacesRefusal: boolean;
  /** The tools of which a result was too long to count. */
  readonly oversized: readonly string[];
}

/** Whether the host can run a call, and its tool's schema takes it. */
export type CanLookUp = (call: PlainCall) => boolean | Promise<boolean>;

/** With no `lookups`, it is over. */
export interface Round {
  readonly lookups: readonly Lookup[];
  readonly advice: readonly Advice[];
  readonly next: Mending;
}

interface JudgedStep {
  readonly calls: readonly (ToolCall & PlainCall)[];
  readonly decisions: readonly Decision[];
}

export const NO_MENDING: Omit<Round, "next"> = { lookups: [], advice: [] };

const pending = table<Mending>("mending", "permits", "turn");

/** Works out which lookups mend a step's refusals, a round at a time. It runs nothing. */
export class Mender {
  private readonly runner: TransactionRunner;

  constructor(runner: TransactionRunner) {
    this.runner = runner;
  }

  /** Nothing, if the step has no refusal that can be mended. */
  begin(step: JudgedStep): Mending | undefined {
    const { ruleIndex } = this.runner;
    if (!ruleIndex.mends) return undefined;
    const { calls, decisions } = step;
    const own = calls.filter(({ tool }, at) => ruleIndex.mayLookUp(tool) && decisions[at]?.verdict !== "refuse");
    const refused = calls
      .map((call, position) => ({ call, position, lookups: lookupsFor(ruleIndex, decisions[position] as Decision) }))
      .filter(({ lookups }) => lookups.length > 0)
      .slice(0, MENDING_LIMITS.calls)
      .map(({ call, position, lookups }) => {
        const isLookedUp = lookups.every((fix) => own.some((made) => covers(made, fix)));
        return { ...call, position, isLookedUp };
      });
    if (refused.length === 0) return undefined;
    return { refused, own: own.map(({ tool, args }) => ({ tool, args })), made: [], rounds: 0 };
  }

  /** Notes a model's step with the conversation, for a host whose framework runs the lookups later. */
  async note(step: JudgedStep): Promise<void> {
    if (this.runner.ruleIndex.mends) await this.keep(this.begin(step));
  }

  /** Before a model's step: ends the last one, and goes on with what was noted of it. */
  async goOn(canLookUp: CanLookUp): Promise<Omit<Round, "next">> {
    const read = (transaction: Transaction): Mending | undefined => {
      endOpenStep(transaction);
      return transaction.memory.get(pending, "");
    };
    const mending = this.runner.ruleIndex.mends ? await this.runner.run(read, () => undefined) : undefined;
    if (!mending) return NO_MENDING;
    const round = await this.nextRound(mending, canLookUp);
    // Counted now, since the application may keep the step from ever being run.
    return round.lookups.length === 0 || (await this.keep(round.next)) ? round : NO_MENDING;
  }

  /** Call it once the step, or the last round, has ended. */
  async nextRound(mending: Mending, canLookUp: CanLookUp): Promise<Round> {
    const standings = await runJudging(
      this.runner,
      (transaction) => assess(transaction, mending),
      () => [],
    );
    const lookups: Lookup[] = [];
    for (const { needed } of mending.rounds < MENDING_LIMITS.rounds ? standings : []) {
      const fresh = needed.filter((call) => !lookups.some((other) => covers(other, call)));
      if (!(await Promise.all(fresh.map(canLookUp))).every(Boolean)) continue;
      lookups.push(...fresh.slice(0, MENDING_LIMITS.calls - mending.made.length - lookups.length));
    }
    const made = [...mending.made, ...lookups.map(({ tool, args }) => ({ tool, args }))];
    const next = { ...mending, made, rounds: mending.rounds + 1 };
    return { lookups, advice: standings.map(({ advice }) => advice), next };
  }

  /** False if the store is down. */
  private async keep(mending: Mending | undefined): Promise<boolean> {
    const write = ({ memory }: Transaction): boolean => {
      if (mending || memory.get(pending, "")) memory.set(pending, "", mending);
      return true;
    };
    return this.runner.run(write, () => false);
  }
}

/** For each refused call: the lookups that it needs now, and the advice if none is made. */
function assess(transaction: Transaction, mending: Mending): { needed: Lookup[]; advice: Advice }[] {
  const { ruleIndex, memory, context, now } = transaction;
  const preview = previewer(ruleIndex, memory, context, now, runningSteps(memory), transaction.loaded);
  const oversized = memory.get(oversizedLookups, "") ?? [];
  const isMade = (fix: Fix): boolean => [...mending.own, ...mending.made].some((call) => covers(call, fix));

  // A lookup may need lookups of its own. Nothing is made for a call that one of them is closed to.
  const neededFor = (decision: Decision, depth: number): Fix[] | undefined => {
    const fixes = lookupsFor(ruleIndex, decision);
    if (fixes.length === 0 || depth > MENDING_LIMITS.rounds) return undefined;
    const needed = fixes
      .filter((fix) => !isMade(fix))
      .slice(0, MENDING_LIMITS.calls)
      .map((fix) => {
        const own = preview(fix);
        return own.verdict === "allow" ? [fix] : neededFor(own, depth + 1);
      });
    return needed.includes(undefined) ? undefined : (needed as Fix[][]).flat();
  };

  return mending.refused.map((refused) => {
    const decision = preview(refused);
    const needed = new Map((neededFor(decision, 1) ?? []).map((fix) => [canonicalJson(fix), fix]));
    // The batch's own lookup may only have been voided by a call beside it, so that one is simply asked for again.
    const hasFailed = decision.fix.some(
      (fix) => mending.made.some((call) => covers(call, fix)) && !oversized.includes(fix.tool),
    );
    const rules = decision.verdict === "refuse" ? decision.rules : [];
    const replacesRefusal = rules.length === 0 || (refused.isLookedUp === true && !decision.fix.some(isMade));
    return {
      needed: [...needed.values()].map(({ tool, args = {} }) => ({ tool, args, refused })),
      advice: { refused, rules, text: adviceText(refused.tool, decision, hasFailed), replacesRefusal, oversized },
    };
  });
}

function adviceText(tool: string, { verdict, message, reasons }: Decision, hasFailed: boolean): string {
  if (verdict !== "refuse") return `Call ${tool} again now, with the right arguments. Reply with only the tool call.`;
  const opening = `${tool} still can't run.`;
  if (!hasFailed) return message.replace(`${tool} was not run.`, () => opening);
  // The refusal's own advice would be to make the lookup that has just been made.
  const why = reasons.flatMap((reason) => (reason.warning ? [] : reason.message));
  return `${opening} ${why.join(" ")} Do not repeat this call unchanged: correct its arguments if the request allows it, or tell the user.`;
}

/** Whether a call is that lookup. Its schema may have added defaults. */
function covers(call: PlainCall, { tool, args = {} }: Fix): boolean {
  return (
    call.tool === tool &&
    Object.entries(args).every(([name, value]) => canonicalJson(call.args[name] ?? null) === canonicalJson(value))
  );
}
