import type { Plan } from "../engine/plan.ts";
import type { TurnEnd } from "../engine/turn.ts";
import { UsageError } from "../errors.ts";
import { isRecord } from "../json.ts";
import { compiled, type Policy } from "../policy/policy.ts";
import { Batch, type Call, type ModelCall, type Started } from "./batch.ts";
import type { BoundPolicy } from "./bound-policy.ts";
import type { Conversation } from "./conversation.ts";
import type { GuardOptions } from "./options.ts";
import { modelSelector } from "./selector.ts";
import type { Step } from "./step.ts";

/** One run of a framework's loop: a turn, or the part of one that follows an approval. */
export class AgentRun {
  readonly boundPolicy: BoundPolicy;
  readonly options: GuardOptions;
  /** The framework's context. It is read at each step, since tools may change it. */
  context: unknown;
  /** The calls of the latest model response. */
  batch: Batch;
  /** The batch is an earlier run's, and its calls come back from the application. */
  isResumed = false;
  ended: TurnEnd | undefined;
  private readonly policy: Policy;
  private readonly opened: Conversation;
  private message: string | undefined;
  private isSuperseded = false;

  constructor(
    policy: Policy,
    boundPolicy: BoundPolicy,
    conversation: Conversation,
    options: GuardOptions,
    message: string | undefined,
    context: unknown,
  ) {
    this.policy = policy;
    this.boundPolicy = boundPolicy;
    this.opened = conversation;
    this.options = options;
    this.message = message;
    this.context = context;
    this.batch = this.batchOf(undefined);
  }

  get conversation(): Conversation {
    this.checkCurrent();
    this.opened.context = this.options.context ?? (isRecord(this.context) ? this.context : {});
    return this.opened;
  }

  supersede(): void {
    this.isSuperseded = true;
  }

  /**
   * Takes up the step that an earlier run left waiting, with a person's answers by call id. Call ids repeat, so
   * `askedAt` names the steps that the answers were given for, where that is known. No other step is taken up.
   */
  async resume(answers: ReadonlyMap<string, boolean>, askedAt: readonly unknown[]): Promise<void> {
    const step = await this.conversation.currentStep();
    this.batch = this.batchOf(askedAt.every((id) => id === undefined || id === step?.id) ? step : undefined);
    this.isResumed = true;
    await this.batch.answer(answers);
  }

  /** Starts the turn at its first step. `ask` puts a question to the agent's model, the default selector. */
  async plan(ask: (prompt: string) => Promise<string>): Promise<Plan> {
    const { conversation, message } = this;
    this.message = undefined;
    if (message !== undefined) {
      await conversation.startTurn();
      await conversation.select(message, this.options.selector ?? modelSelector(ask));
    }
    const plan = await conversation.plan();
    this.batch = this.batchOf(undefined);
    this.isResumed = false;
    this.ended = plan.ended;
    return plan;
  }

  holds({ mayFinish }: Plan): boolean {
    const { holdAnswers, mode } = this.options;
    const checksAnswers = compiled(this.policy).parts.some(({ id }) => id.startsWith("finish."));
    return holdAnswers ?? (mode !== "warn" && (!mayFinish || checksAnswers));
  }

  async judge(calls: readonly ModelCall[], truncated: boolean): Promise<void> {
    const proposed = calls.map(({ id, tool, args }) => ({ tool, args, ref: id }));
    this.batch = this.batchOf(await this.conversation.step(proposed, { truncated }));
  }

  /** Judges a call again that the framework has changed since, as by mending it. */
  async revise(id: string, call: Call): Promise<void> {
    const { step } = this.batch;
    if (!step) return;
    const calls = step.calls.map((known) => (known.ref === id ? { ...call, ref: id } : known));
    this.batch = this.batchOf(await this.conversation.step(calls, { id: step.id }));
  }

  async begin(id: string, actual?: Call): Promise<Started> {
    this.checkCurrent();
    return this.batch.begin(id, actual);
  }

  /** Call it once every call of the step has its result. */
  async endStep(): Promise<TurnEnd | undefined> {
    if (this.batch.step) this.ended = await this.batch.step.end();
    return this.ended;
  }

  private batchOf(step: Step | undefined): Batch {
    return new Batch(step, this.options.mode === "warn");
  }

  private checkCurrent(): void {
    if (!this.isSuperseded) return;
    throw new UsageError(
      "A newer run of this conversation has started. For runs side by side, guard one conversation each.",
    );
  }
}
