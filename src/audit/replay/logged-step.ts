import { closeStep } from "../../engine/close-step.ts";
import type { Decision } from "../../engine/decision.ts";
import { admit, type Receipts, settle } from "../../engine/effects.ts";
import { classify } from "../../engine/ending.ts";
import { judge } from "../../engine/gate.ts";
import { countThought, type Opening, openStep, viewOf } from "../../engine/opening.ts";
import type { RuleIndex } from "../../engine/rule-index.ts";
import type { CallReport } from "../../engine/turn-calls.ts";
import type { Context } from "../../expressions/expression.ts";
import { rememberRejection } from "../../rules/approve.ts";
import type { Call, EndedCall, MemoryView } from "../../rules/call.ts";
import { LoadedValues } from "../../rules/loaded-values.ts";
import { type Memory, withoutTurn } from "../../rules/memory.ts";
import type { LineOf } from "../../traces/log/log-line.ts";
import type { RecordedCall } from "../../traces/recorded-events.ts";
import type { MaskedCalls } from "./masked-calls.ts";
import { endingOf } from "./replay-findings.ts";

interface AdmittedCall {
  readonly call: Call;
  readonly receipts: Receipts;
  ended: EndedCall | undefined;
  settled: boolean;
}

interface JudgedCall {
  readonly tool: string;
  readonly thoughts: number;
  readonly line: LineOf<"call">;
  readonly admitted: AdmittedCall | undefined;
}

export interface ConversationState {
  readonly memory: Memory;
  /** The clocks of the steps that are not over. */
  readonly running: Set<number>;
  readonly masked: MaskedCalls;
}

/**
 * One step of a decision log, a judgement at a time, since approvals, edits and retries come between other decisions.
 * A call is admitted if it was so live: each decision is made anew on what had really happened before it.
 */
export class LoggedStep {
  readonly opening: Opening;
  /** By serial number. */
  readonly judged: RecordedCall[] = [];
  readonly #ruleIndex: RuleIndex;
  readonly #state: ConversationState;
  readonly #turn: number;
  /** How many calls it has. On some hosts one is over before the next is judged. */
  readonly #size: number;
  readonly #byPosition = new Map<number, JudgedCall>();
  readonly #admittedCalls = new Map<RecordedCall, AdmittedCall>();
  #thoughts: number;
  #context: Context;
  #now: Date;
  #isOver = false;

  constructor(
    ruleIndex: RuleIndex,
    state: ConversationState,
    { at, truncated, mending }: LineOf<"call">,
    context: Context,
    size: number,
  ) {
    this.#size = size;
    this.#ruleIndex = ruleIndex;
    this.#state = state;
    this.#context = context;
    this.#now = new Date(at);
    this.#turn = state.memory.turn;
    const opening = openStep(ruleIndex, state.memory, context, this.#now, truncated, state.running);
    this.opening = mending ? { ...opening, mending } : opening;
    this.#thoughts = this.opening.thoughts;
    state.running.add(this.opening.clock);
  }

  /** `enforcing` is the same policy out of trial mode, whose decision has the words for the model. */
  judge(recorded: RecordedCall, line: LineOf<"call">, context: Context, enforcing: RuleIndex): [Decision, Decision] {
    const { tool, args, position, approved, verdict } = line;
    const before = this.#byPosition.get(position);
    if (before?.admitted) this.#settle(before.admitted);
    [this.#context, this.#now] = [context, new Date(line.at)];
    const serial = this.judged.push(recorded) - 1;
    const call: Call = {
      tool,
      args,
      context,
      now: this.#now,
      annotations: line.annotations,
      step: this.opening.clock,
      serial,
    };
    const standing = { thoughts: before?.thoughts ?? this.#thoughts, approved, given: this.#state.masked.given(line) };
    const view = { ...this.#view(), loaded: line.loaded && new LoadedValues(line.loaded) };
    const decision = judge(this.#ruleIndex, call, this.opening, standing, view);
    const isSame = enforcing === this.#ruleIndex || decision.reasons.length === 0;
    const enforced = isSame ? decision : judge(enforcing, call, this.opening, standing, view);
    if (approved === false && !this.#ruleIndex.turnless) rememberRejection(call, view);
    let admitted = before?.admitted?.ended?.outcome === "withdrawn" ? undefined : before?.admitted;
    if (verdict === "allow") {
      admitted = { call, receipts: admit(this.#ruleIndex, call, view), ended: undefined, settled: false };
      this.#admittedCalls.set(recorded, admitted);
    }
    this.#byPosition.set(position, { tool, thoughts: standing.thoughts, line, admitted });
    if (!before) this.#thoughts = countThought(this.#ruleIndex, this.#thoughts, tool, admitted !== undefined);
    return [decision, enforced];
  }

  finish(recorded: RecordedCall, { outcome, text, at }: LineOf<"result">): EndedCall | undefined {
    const admitted = this.#admittedCalls.get(recorded);
    if (!admitted) return undefined;
    this.#now = new Date(at);
    const isKnown = outcome !== "withdrawn" && (outcome !== "unknown" || text !== undefined);
    const ended = classify(this.#ruleIndex, admitted.call, isKnown ? endingOf(recorded.result) : undefined, at);
    admitted.ended = outcome === "withdrawn" ? { ...ended, outcome } : ended;
    // A call that was given up as unknown has come back after all.
    if (admitted.settled && ended.outcome !== "unknown") admitted.settled = false;
    if (outcome === "withdrawn" || this.#isOver) this.#settle(admitted);
    else if (ended.outcome === "failed" || this.#admittedCalls.size > 1) this.#refundFailures();
    return admitted.ended;
  }

  close(): void {
    this.#isOver = true;
    this.#state.running.delete(this.opening.clock);
    const reports = [...this.#byPosition.values()].map(({ tool, line, admitted }): CallReport => {
      const ended = admitted && this.#settle(admitted);
      const refusedBy = line.verdict === "refuse" ? line.rules : [];
      return { tool, args: line.args, refusedBy, ended: ended?.outcome === "withdrawn" ? undefined : ended };
    });
    closeStep(this.#ruleIndex, this.opening, reports, this.#view(), this.#context, this.#now);
  }

  /** As live, a retry finds the shares of failed calls handed back once the whole batch has finished. */
  #refundFailures(): void {
    if (this.#byPosition.size < this.#size) return;
    for (const { line, admitted } of this.#byPosition.values())
      if (line.verdict !== "refuse" && !admitted?.ended) return;
    for (const { admitted } of this.#byPosition.values())
      if (admitted?.ended?.outcome === "failed") this.#settle(admitted);
  }

  #settle(admitted: AdmittedCall): EndedCall {
    admitted.ended ??= classify(this.#ruleIndex, admitted.call, undefined, admitted.call.now.getTime());
    if (!admitted.settled) settle(this.#ruleIndex, admitted.receipts, admitted.ended, this.#view());
    admitted.settled = true;
    return admitted.ended;
  }

  #view(): MemoryView {
    const { memory, running } = this.#state;
    const others = new Set(running);
    others.delete(this.opening.clock);
    return viewOf(
      this.#ruleIndex,
      this.#turn === memory.turn ? memory : withoutTurn(memory),
      this.opening.fresh,
      others,
    );
  }
}
