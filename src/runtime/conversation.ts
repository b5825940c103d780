import type { AnswerOutcome } from "../engine/answer.ts";
import type { AnswerOptions } from "../engine/broken-response.ts";
import { hear } from "../engine/hear.ts";
import { makePlan, type Plan } from "../engine/plan.ts";
import { currentPick, recordPick } from "../engine/select.ts";
import type { TurnEnd } from "../engine/turn.ts";
import { UsageError } from "../errors.ts";
import type { Context } from "../expressions/expression.ts";
import { errorMessage, isRecord } from "../json.ts";
import { claimStep, type StepOptions } from "../ledger/admission.ts";
import { checkAnswer } from "../ledger/check-answer.ts";
import { endOpenStep, openStepId } from "../ledger/end-step.ts";
import { refuseStepOffline } from "../ledger/outage.ts";
import { startTurnAt, type TurnPlace } from "../ledger/rewind.ts";
import { runningSteps } from "../ledger/running.ts";
import { datedStepId } from "../ledger/step-ids.ts";
import { readRecord, type StepRecord } from "../ledger/step-record.ts";
import { listThoughts, type Thought } from "../ledger/thoughts.ts";
import { useApproval } from "../ledger/used-approvals.ts";
import type { ThinkTool } from "../policy/think-tool.ts";
import { LoadedValues } from "../rules/loaded-values.ts";
import type { ConversationState } from "../state/state.ts";
import type { Transaction, TransactionRunner } from "../state/transactions.ts";
import {
  type ApprovalRequest,
  type CallResult,
  type Execute,
  freeze,
  nobodyToAsk,
  type PersonsAnswer,
  type ToolCall,
} from "./calls.ts";
import { JoinedSteps } from "./joined-steps.ts";
import { runJudging } from "./loading.ts";
import { type InPlacePort, type MadeLookup, type MendedRefusal, mendInPlace } from "./mend-in-place.ts";
import { type CanLookUp, Mender } from "./mender.ts";
import type { Selector, SelectorRequest } from "./selector.ts";
import { Step } from "./step.ts";

export interface RunStepOptions extends Pick<StepOptions, "truncated"> {
  /** Asks a person. Without it, a call that needs approval is refused. */
  readonly approve?:
    | ((request: ApprovalRequest) => boolean | PersonsAnswer | Promise<boolean | PersonsAnswer>)
    | undefined;
}

export interface StepResult {
  /** One for each call, in order. A mended refusal has the `lookups` that toolrail made for it. */
  readonly results: readonly (CallResult & { readonly lookups?: readonly MadeLookup[] })[];
  /** Set if the step ended the turn. */
  readonly ended?: TurnEnd | undefined;
}

/** What all conversations of one agent share. */
export interface ConversationSettings {
  readonly prompt: string;
  readonly thinkTool: ThinkTool | undefined;
  readonly selector: Selector | undefined;
  /** The host calls `select` itself, once it has the message. */
  readonly hostSelects: boolean;
  readonly choices: SelectorRequest["choices"];
  readonly canLookUp: CanLookUp;
  /** Set if the policy has shared limits. */
  readonly checkCounters: (() => Promise<void>) | undefined;
}

/** One thread with one user, under a policy. */
export class Conversation {
  readonly #runner: TransactionRunner;
  readonly #settings: ConversationSettings;
  /** @internal Set by a host that is shown the messages, and has no checkpoints that rewind with them. */
  placeOfNextTurn: TurnPlace | undefined;
  /** Messages of this turn that the store could not be told of. */
  #unheard: readonly string[] = [];

  /** @internal */
  constructor(runner: TransactionRunner, settings: ConversationSettings) {
    this.#runner = runner;
    this.#settings = settings;
  }

  get id(): string {
    return this.#runner.id;
  }

  /** The policy's text for the system prompt, without the lookups that `runStep` makes for the model. */
  get prompt(): string {
    return this.#settings.prompt;
  }

  /** Values from the application. Replace it when they change. */
  get context(): Context {
    return this.#runner.context;
  }

  set context(context: Context) {
    this.#runner.context = checkContext(context);
  }

  /** Call it for each new user message. `said`, `origin` and the selector read the message, so pass only what a person sent. */
  async startTurn(message?: string): Promise<void> {
    const place = this.placeOfNextTurn;
    this.placeOfNextTurn = undefined;
    const start = ({ memory, events }: Transaction): void => {
      memory.startTurn();
      if (place) startTurnAt(memory, place);
      events?.push({ type: "turn" });
    };
    // Apart, so that the last step's events carry its own turn.
    await this.#runner.run(endOpenStep, () => {});
    if (this.#unheard.length > 0) await this.hear([]);
    this.#unheard = [];
    await this.#runner.run(start, start);
    if (typeof message === "string") await this.hear([message]);
    if (message !== undefined || !this.#settings.hostSelects) await this.select(message ?? "");
  }

  /** @internal Takes in what a person sent. */
  async hear(messages: readonly string[]): Promise<void> {
    const texts = [...this.#unheard, ...messages];
    if (this.#runner.ruleIndex.listeners.length === 0 || texts.length === 0) return;
    const keep = ({ ruleIndex, memory, events }: Transaction): readonly string[] => {
      for (const text of texts) hear(ruleIndex, text, memory);
      for (const text of messages) events?.push({ type: "message", text });
      return [];
    };
    this.#unheard = await this.#runner.run(keep, (transaction) => keep(transaction).concat(texts));
  }

  /** @internal Runs the selector, once a turn. */
  async select(message: string, selector: Selector | undefined = this.#settings.selector): Promise<void> {
    const { ruleIndex, context } = this.#runner;
    const hasPicked = ({ memory }: Transaction): boolean => currentPick(memory) !== undefined;
    if (!ruleIndex.select || !selector || (await this.#runner.run(hasPicked, hasPicked))) return;
    let pick: readonly string[] = [];
    let failure: { error: string } | undefined;
    try {
      pick = (await selector({ message, choices: this.#settings.choices, max: ruleIndex.select.max, context })).filter(
        (name) => typeof name === "string",
      );
    } catch (error) {
      failure = { error: errorMessage(error) };
    }
    const record = ({ memory, events }: Transaction): void => {
      const picked = recordPick(ruleIndex, memory, pick);
      events?.push({ type: "select", picked: [...picked], ...failure });
    };
    await this.#runner.run(record, record);
  }

  /** Which tools to offer the model next, and which to force. */
  async plan(): Promise<Plan> {
    const plan = ({ ruleIndex, memory, context, now }: Transaction): Plan =>
      makePlan(ruleIndex, memory, context, now, runningSteps(memory));
    return this.#runner.run(afterLastStep(plan), plan);
  }

  /** Judges the calls of one model response. For the usual case, `runStep` does this and runs them. */
  async step(calls: readonly ToolCall[], options: StepOptions = {}): Promise<Step> {
    const frozen = calls.map(freeze);
    const id = options.id ?? crypto.randomUUID();
    if (this.#settings.checkCounters) await this.#settings.checkCounters();
    if (this.#unheard.length > 0) await this.hear([]);
    const loaded = this.#runner.ruleIndex.loads ? new LoadedValues() : undefined;
    let isOffline = false;
    const record = await runJudging(
      this.#runner,
      (transaction) => claimStep(transaction, id, frozen, options),
      (transaction) => {
        isOffline = true;
        return refuseStepOffline(transaction, id, frozen, Boolean(options.truncated));
      },
      loaded,
    );
    if (record.carried) this.#runner.backend.adopt?.(record.carried);
    return new Step(this.#runner, this.#settings.thinkTool, record, isOffline, loaded);
  }

  /** @internal For a host that is shown a response's calls one at a time. */
  get joinedSteps(): JoinedSteps {
    return new JoinedSteps(this.#runner, this.#settings.checkCounters);
  }

  /** @internal A name for the next step. A store forgets such a step in time, and then refuses its replay. */
  newStepId(): string {
    return datedStepId(this.#runner.backend.clock);
  }

  /** @internal Whether a person has approved the call with this idempotency key, since the conversation was opened. */
  isApproved(key: string): boolean {
    return this.#runner.approved?.has(key) === true;
  }

  /** @internal False if the person's yes to this call has been used in this turn. */
  async useApproval(call: ToolCall): Promise<boolean> {
    return this.#runner.run(
      (transaction) => useApproval(transaction, freeze(call)),
      () => false,
    );
  }

  /** The last step, if it has not ended: to go on after an approval that came in another request or process. */
  async currentStep(): Promise<Step | undefined> {
    const find = (transaction: Transaction): StepRecord | undefined => {
      const id = openStepId(transaction);
      return id === undefined ? undefined : readRecord(transaction, id);
    };
    const record = await this.#runner.run(find, () => undefined);
    return record && new Step(this.#runner, this.#settings.thinkTool, record, false);
  }

  /** Judges the calls of one model response, runs the allowed ones in parallel, and records what happened. */
  async runStep(
    calls: readonly ToolCall[],
    execute: Execute,
    { truncated, approve }: RunStepOptions = {},
  ): Promise<StepResult> {
    const step = await this.step(calls, { truncated, begins: true });
    for (const request of step.waiting) {
      if (approve) {
        const answer = await approve(request);
        const { approved, reason } = isRecord(answer) ? answer : { approved: answer, reason: undefined };
        await step.approve({ id: request.id, approved: approved === true, reason });
      } else await step.decline(request.position, nobodyToAsk(request.tool));
    }
    const running = step.runAll(execute);
    const results = running.length === 1 ? [await (running[0] as Promise<CallResult>)] : await Promise.all(running);
    const ended = await step.end();
    if (!this.#runner.ruleIndex.mends) return { results, ended };
    const mended = await this.mend(step, (lookups, position) => lookups.run(position, execute));
    const told = results.map((result, position) => {
      const { text, lookups } = mended.get(position) ?? {};
      return text === undefined ? result : { ...result, text, lookups };
    });
    return { results: told, ended };
  }

  /** @internal Makes the lookups for the refusals of a step that has ended. */
  mend(step: Step, run: InPlacePort["run"], overlap = false): Promise<Map<number, MendedRefusal>> {
    const { canLookUp } = this.#settings;
    return mendInPlace(this.mender, step, {
      canLookUp,
      run,
      step: (calls) => this.step(calls, { overlap, mending: true }),
    });
  }

  /** @internal */
  get mender(): Mender {
    return new Mender(this.#runner);
  }

  /** Holds a response with no calls to the policy. */
  async answer(text: string, options: AnswerOptions = {}): Promise<AnswerOutcome> {
    const judge = (transaction: Transaction, isOffline = false): AnswerOutcome =>
      checkAnswer(transaction, text ?? "", options, isOffline);
    if (this.#unheard.length > 0) await this.hear([]);
    return runJudging(this.#runner, afterLastStep(judge), (transaction) => judge(transaction, true));
  }

  /** The latest 50 thoughts, in order, each with the calls that it led to. */
  async thoughts(): Promise<Thought[]> {
    return this.#runner.backend.transact(listThoughts);
  }

  /** The state to save, and to open the conversation from later. */
  snapshot(): ConversationState {
    return this.#runner.backend.snapshot();
  }

  /** @internal What has changed since it was opened, to merge into a checkpoint. */
  changes(): ConversationState {
    return this.#runner.backend.changes();
  }
}

function afterLastStep<Result>(task: (transaction: Transaction) => Result): (transaction: Transaction) => Result {
  return (transaction) => {
    endOpenStep(transaction);
    return task(transaction);
  };
}

/** An instance is kept as it is: a copy would lack its getters, and `!context.banned` would be true. */
export function checkContext(context: Context | null | undefined): Context {
  if (typeof context?.then === "function") throw new UsageError("`context` is a promise. Await it first.");
  return typeof context === "object" && context !== null ? context : {};
}
