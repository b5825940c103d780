import type { Annotations, Args, Context } from "../expressions/expression.ts";
import { rememberRejection } from "../rules/approve.ts";
import type { Call, Outcome } from "../rules/call.ts";
import { type LoadedValue, LoadedValues } from "../rules/loaded-values.ts";
import { withoutTurn } from "../rules/memory.ts";
import { type AnswerOutcome, judgeAnswer } from "./answer.ts";
import type { AnswerOptions } from "./broken-response.ts";
import { closeStep } from "./close-step.ts";
import { ALLOWED, type Decision, type Reason } from "./decision.ts";
import { admit, type Receipts, settle } from "./effects.ts";
import { classify, type Ending } from "./ending.ts";
import { judge } from "./gate.ts";
import { hear } from "./hear.ts";
import { LocalMemory, type Tables } from "./local-memory.ts";
import { countThought, type Opening, openStep, viewOf } from "./opening.ts";
import { makePlan, type Plan } from "./plan.ts";
import type { RuleIndex } from "./rule-index.ts";
import { recordPick } from "./select.ts";
import type { TurnEnd } from "./turn.ts";
import type { CallReport } from "./turn-calls.ts";

export interface ReplayedCall {
  readonly tool: string;
  readonly args: Args;
  readonly annotations?: Annotations | undefined;
  /** Absent: it never returned. */
  readonly ending?: Ending | undefined;
  /** Whether it counts as admitted. Default: `true`, whatever the decision, because a recorded call did run. */
  readonly ran?: boolean | "if-allowed" | undefined;
  /** The person's answer, if one is asked. */
  readonly approved?: boolean | undefined;
  /** The loaded facts that it is judged with. */
  readonly loaded?: readonly LoadedValue[] | undefined;
  readonly at?: number | undefined;
  readonly finishedAt?: number | undefined;
}

export interface ReplayStepOptions {
  readonly truncated?: boolean | undefined;
  /** toolrail made the step, to mend a refusal. */
  readonly mending?: boolean | undefined;
  readonly now?: number | undefined;
}

/** A step that has been judged, and whose calls are still running. */
export interface OpenStep {
  readonly opening: Opening;
  readonly turn: number;
  readonly decisions: readonly Decision[];
  readonly admitted: readonly ({ readonly call: Call; readonly receipts: Receipts } | undefined)[];
  readonly calls: readonly ReplayedCall[];
}

export interface ReplayedStep {
  /** Evidence names its call by this clock and the call's position, in `origin`. */
  readonly clock: number;
  readonly decisions: readonly Decision[];
  /** None for a call that did not run. */
  readonly outcomes: readonly (Outcome | undefined)[];
  readonly reports: readonly CallReport[];
  readonly ended: TurnEnd | undefined;
}

/** Plays a conversation whose results are known, at once and with no store. Times are in milliseconds. */
export class Replay {
  context: Context;
  readonly memory: LocalMemory;
  private readonly ruleIndex: RuleIndex;
  private running: Set<number> | undefined;
  private date = new Date(0);

  constructor(
    ruleIndex: RuleIndex,
    { context = {}, shared }: { context?: Context | undefined; shared?: Tables | undefined } = {},
  ) {
    this.ruleIndex = ruleIndex;
    this.context = context;
    this.memory = new LocalMemory(shared);
  }

  startTurn(): void {
    this.memory.startTurn();
  }

  /** Takes in what a person sent. */
  hear(text: string): void {
    hear(this.ruleIndex, text, this.memory);
  }

  select(pick: readonly string[]): void {
    recordPick(this.ruleIndex, this.memory, pick);
  }

  plan(now = 0): Plan {
    return makePlan(this.ruleIndex, this.memory, this.context, this.dateOf(now), this.running);
  }

  answer(
    text: string,
    options: AnswerOptions & Pick<ReplayedCall, "loaded"> & { readonly now?: number | undefined } = {},
  ): AnswerOutcome & { readonly details: readonly Reason[] } {
    const { outcome, details } = judgeAnswer(
      this.ruleIndex,
      this.memory,
      text,
      options,
      this.context,
      this.dateOf(options.now ?? 0),
      this.running,
      options.loaded && new LoadedValues(options.loaded),
    );
    return { ...outcome, details };
  }

  step(calls: readonly ReplayedCall[], options: ReplayStepOptions = {}): ReplayedStep {
    return this.close(this.judgeAll(calls, options));
  }

  /** Judges a step that later steps may overlap. Pass it to `close` when its calls have ended. */
  open(calls: readonly ReplayedCall[], options: ReplayStepOptions = {}): OpenStep {
    const step = this.judgeAll(calls, options);
    this.running = (this.running ?? new Set<number>()).add(step.opening.clock);
    return step;
  }

  /** `endings` stands in for what the calls said when the step was opened. */
  close(
    step: OpenStep,
    endings: readonly (Pick<ReplayedCall, "ending" | "finishedAt"> | undefined)[] = step.calls,
  ): ReplayedStep {
    const { ruleIndex, memory, running } = this;
    const { opening, decisions, admitted } = step;
    running?.delete(opening.clock);
    const view = viewOf(ruleIndex, step.turn === memory.turn ? memory : withoutTurn(memory), opening.fresh, running);
    const reports = step.calls.map(({ tool, args }, position): CallReport => {
      const run = admitted[position];
      if (!run) return { tool, refusedBy: decisions[position]?.rules ?? [], ended: undefined, args };
      const ended = classify(
        ruleIndex,
        run.call,
        endings[position]?.ending,
        endings[position]?.finishedAt ?? run.call.now.getTime(),
      );
      settle(ruleIndex, run.receipts, ended, view);
      return { tool, refusedBy: ALLOWED.rules, ended };
    });
    const ended = closeStep(ruleIndex, opening, reports, view, this.context, this.date);
    return {
      clock: opening.clock,
      decisions,
      outcomes: reports.map((report) => report.ended?.outcome),
      reports,
      ended,
    };
  }

  private judgeAll(
    calls: readonly ReplayedCall[],
    { truncated = false, mending, now = 0 }: ReplayStepOptions,
  ): OpenStep {
    const { ruleIndex, memory, context, running } = this;
    const opened = openStep(ruleIndex, memory, context, this.dateOf(now), truncated, running);
    const opening: Opening = mending ? { ...opened, mending } : opened;
    const stepView = viewOf(ruleIndex, memory, opening.fresh, running);
    const decisions: Decision[] = [];
    const admitted: OpenStep["admitted"][number][] = [];
    const waiting: [position: number, thoughts: number][] = [];
    const consider = (position: number, thoughts: number, answer: boolean | undefined): void => {
      const {
        tool,
        args,
        at = now,
        ran = true,
        approved,
        annotations = ruleIndex.annotationsOf(tool),
      } = calls[position] as ReplayedCall;
      const call: Call = {
        tool,
        args,
        context,
        now: this.dateOf(at),
        annotations,
        step: opening.clock,
        serial: position,
      };
      const { loaded } = calls[position] as ReplayedCall;
      const view = loaded ? { ...stepView, loaded: new LoadedValues(loaded) } : stepView;
      const decision = judge(ruleIndex, call, opening, { thoughts, approved: answer }, view);
      decisions[position] = decision;
      if (answer === false && !ruleIndex.turnless) rememberRejection(call, view);
      if (decision.verdict === "ask" && approved !== undefined) waiting.push([position, thoughts]);
      else if (ran === "if-allowed" ? decision.verdict === "allow" : ran)
        admitted[position] = { call, receipts: admit(ruleIndex, call, view) };
    };
    let { thoughts } = opening;
    for (let position = 0; position < calls.length; position++) {
      consider(position, thoughts, undefined);
      thoughts = countThought(
        ruleIndex,
        thoughts,
        (calls[position] as ReplayedCall).tool,
        admitted[position] !== undefined,
      );
    }
    for (const [position, before] of waiting) consider(position, before, calls[position]?.approved);
    return { opening, turn: memory.turn, decisions, admitted, calls };
  }

  private dateOf(time: number): Date {
    if (this.date.getTime() !== time) this.date = new Date(time);
    return this.date;
  }
}
