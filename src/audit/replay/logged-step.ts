import { type CallReport, closeStep } from "../../engine/close-step.ts";
import type { Decision } from "../../engine/decision.ts";
import { admit, type Receipts, settle } from "../../engine/effects.ts";
import { classify } from "../../engine/ending.ts";
import { judge } from "../../engine/gate.ts";
import { countThought, type Opening, openStep, viewOf } from "../../engine/opening.ts";
import type { RuleIndex } from "../../engine/rule-index.ts";
import type { Context } from "../../expressions/expression.ts";
import { rememberRejection } from "../../rules/approve.ts";
import type { Call, EndedCall, MemoryView } from "../../rules/call.ts";
import { type Memory, withoutTurn } from "../../rules/memory.ts";
import type { LineOf } from "../log/log-line.ts";
import type { RecordedCall } from "../recording.ts";
import { endingOf } from "./case-file.ts";

interface Run {
  readonly call: Call;
  readonly receipts: Receipts;
  ended: EndedCall | undefined;
  settled: boolean;
}

interface Slot {
  readonly tool: string;
  readonly thoughts: number;
  readonly line: LineOf<"call">;
  readonly run: Run | undefined;
}

export interface Surroundings {
  readonly memory: Memory;
  /** The clocks of the steps that are not over. */
  readonly running: Set<number>;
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
  readonly #around: Surroundings;
  readonly #turn: number;
  readonly #slots = new Map<number, Slot>();
  readonly #runs = new Map<RecordedCall, Run>();
  #thoughts: number;
  #context: Context;
  #now: Date;
  #isOver = false;

  constructor(ruleIndex: RuleIndex, around: Surroundings, { at, truncated }: LineOf<"call">, context: Context) {
    this.#ruleIndex = ruleIndex;
    this.#around = around;
    this.#context = context;
    this.#now = new Date(at);
    this.#turn = around.memory.turn;
    this.opening = openStep(ruleIndex, around.memory, context, this.#now, truncated, around.running);
    this.#thoughts = this.opening.thoughts;
    around.running.add(this.opening.clock);
  }

  /** `enforcing` is the same policy out of trial mode, whose decision has the words for the model. */
  judge(recorded: RecordedCall, line: LineOf<"call">, context: Context, enforcing: RuleIndex): [Decision, Decision] {
    const { tool, args, position, approved, verdict } = line;
    const before = this.#slots.get(position);
    if (before?.run) this.#settle(before.run);
    [this.#context, this.#now] = [context, new Date(line.at)];
    const serial = this.judged.push(recorded) - 1;
    const call: Call = { tool, args, context, now: this.#now, step: this.opening.clock, serial };
    const standing = { thoughts: before?.thoughts ?? this.#thoughts, approved };
    const view = this.#view();
    const decision = judge(this.#ruleIndex, call, this.opening, standing, view);
    const isSame = enforcing === this.#ruleIndex || decision.reasons.length === 0;
    const enforced = isSame ? decision : judge(enforcing, call, this.opening, standing, view);
    if (approved === false && !this.#ruleIndex.turnless) rememberRejection(call, view);
    let run = before?.run?.ended?.outcome === "withdrawn" ? undefined : before?.run;
    if (verdict === "allow") {
      run = { call, receipts: admit(this.#ruleIndex, call, view), ended: undefined, settled: false };
      this.#runs.set(recorded, run);
    }
    this.#slots.set(position, { tool, thoughts: standing.thoughts, line, run });
    if (!before) this.#thoughts = countThought(this.#ruleIndex, this.#thoughts, tool, run !== undefined);
    return [decision, enforced];
  }

  finish(recorded: RecordedCall, { outcome, text, at }: LineOf<"result">): EndedCall | undefined {
    const run = this.#runs.get(recorded);
    if (!run) return undefined;
    this.#now = new Date(at);
    const isKnown = outcome !== "withdrawn" && (outcome !== "unknown" || text !== undefined);
    const ended = classify(this.#ruleIndex, run.call, isKnown ? endingOf(recorded.result) : undefined, at);
    run.ended = outcome === "withdrawn" ? { ...ended, outcome } : ended;
    // A call that was given up as unknown has come back after all.
    if (run.settled && ended.outcome !== "unknown") run.settled = false;
    if (outcome === "withdrawn" || this.#isOver) this.#settle(run);
    else if (ended.outcome === "failed" || this.#runs.size > 1) this.#refundFailures();
    return run.ended;
  }

  close(): void {
    this.#isOver = true;
    this.#around.running.delete(this.opening.clock);
    const reports = [...this.#slots.values()].map(({ tool, line, run }): CallReport => {
      const ended = run && this.#settle(run);
      const refusedBy = line.verdict === "refuse" ? line.rules : [];
      return { tool, refusedBy, ended: ended?.outcome === "withdrawn" ? undefined : ended };
    });
    closeStep(this.#ruleIndex, this.opening, reports, this.#view(), this.#context, this.#now);
  }

  /** As live, a retry finds the shares of failed calls handed back once the whole batch has finished. */
  #refundFailures(): void {
    for (const { line, run } of this.#slots.values()) if (line.verdict !== "refuse" && !run?.ended) return;
    for (const { run } of this.#slots.values()) if (run?.ended?.outcome === "failed") this.#settle(run);
  }

  #settle(run: Run): EndedCall {
    run.ended ??= classify(this.#ruleIndex, run.call, undefined, run.call.now.getTime());
    if (!run.settled) settle(this.#ruleIndex, run.receipts, run.ended, this.#view());
    run.settled = true;
    return run.ended;
  }

  #view(): MemoryView {
    const { memory, running } = this.#around;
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
