import type { TurnEnd } from "../engine/turn.ts";
import { TurnFailedError, UsageError } from "../errors.ts";
import { isRecord } from "../json.ts";
import { Batch, type Call, type ModelCall } from "./batch.ts";
import type { BoundPolicy } from "./bound-policy.ts";
import type { PersonsAnswer } from "./calls.ts";
import type { Conversation } from "./conversation.ts";
import type { CallHome } from "./enclosing-call.ts";
import { type LookupCall, withLookupId } from "./fold-lookups.ts";
import { type Advice, type CanLookUp, NO_MENDING } from "./mender.ts";
import type { ModelPort, ModelResponse } from "./model-port.ts";
import { askModel } from "./model-turn.ts";
import type { GuardOptions } from "./options.ts";
import type { StartedCall, StartOptions } from "./run-call.ts";
import type { Step } from "./step.ts";
import { isCutOff } from "./stop-reason.ts";

export interface ResponseWithCalls extends ModelResponse {
  readonly calls: readonly ModelCall[];
}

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
  /** The batch is toolrail's own lookups, about which nobody is asked. */
  isMending = false;
  ended: TurnEnd | undefined;
  /** What a person sent for the turn that starts with this run. */
  said: readonly string[] = [];
  /** Edits refusals, and a failed turn's message, before the framework gets them. */
  reword = (message: string): string => message;
  private readonly opened: Conversation;
  private message: string | undefined;
  private isSuperseded = false;

  constructor(
    boundPolicy: BoundPolicy,
    conversation: Conversation,
    options: GuardOptions,
    message: string | undefined,
    context: unknown,
  ) {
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

  /** Where the calls made inside its tools are judged. */
  get home(): CallHome {
    return { boundPolicy: this.boundPolicy, conversation: this.conversation, store: this.options.store };
  }

  supersede(): void {
    this.isSuperseded = true;
  }

  /**
   * Takes up the step that an earlier run left waiting, with a person's answers by call id. Call ids repeat, so
   * `askedAt` names the steps that the answers were given for, where that is known. No other step is taken up.
   */
  async resume(answers: ReadonlyMap<string, PersonsAnswer>, askedAt: readonly unknown[]): Promise<void> {
    const step = await this.conversation.currentStep();
    this.batch = this.batchOf(askedAt.every((id) => id === undefined || id === step?.id) ? step : undefined);
    this.isResumed = true;
    await this.batch.answer(answers);
  }

  /** Call it before `respond`. If it gives lookups, they have been judged, and are the response in the model's place. */
  async mend(canLookUp: CanLookUp): Promise<{ lookups: readonly LookupCall[]; advice: readonly Advice[] }> {
    const round = this.message === undefined ? await this.conversation.mender.goOn(canLookUp) : NO_MENDING;
    const lookups = round.lookups.map(withLookupId);
    this.isMending = lookups.length > 0;
    if (this.isMending) {
      const calls = lookups.map(({ id, ...call }) => ({ ...call, ref: id }));
      this.batch = this.batchOf(await this.conversation.step(calls, { mending: true }));
      this.isResumed = false;
    }
    return { lookups, advice: round.advice };
  }

  /** One step of the model, with its calls judged. Gives the response to keep, or a terminal tool's report. */
  async *respond<Chunk, Response extends ResponseWithCalls>(
    port: ModelPort<Chunk, Response>,
  ): AsyncGenerator<Chunk, Response | string> {
    const { boundPolicy, conversation, options, message } = this;
    this.message = undefined;
    this.batch = this.batchOf(undefined);
    this.isResumed = false;
    this.ended = undefined;
    const { ended, response } = yield* askModel({ boundPolicy, conversation, options, message, said: this.said }, port);
    this.checkCurrent();
    this.ended = ended;
    if (ended?.status === "failed") throw new TurnFailedError({ ...ended, message: this.reword(ended.message) });
    if (ended) return response ?? ended.report;
    if (response.calls.length > 0) {
      const proposed = response.calls.map(({ id, tool, args }) => ({ tool, args, ref: id }));
      const step = await this.conversation.step(proposed, { truncated: isCutOff(response.stop) });
      this.batch = this.batchOf(step);
      await this.conversation.mender.note(step);
    }
    return response;
  }

  /** Judges a call again that the framework has changed since, as by repairing it. */
  async revise(id: string, call: Call): Promise<void> {
    const { step } = this.batch;
    if (!step) return;
    const calls = step.calls.map((known) => (known.ref === id ? { ...call, ref: id } : known));
    this.batch = this.batchOf(await this.conversation.step(calls, { id: step.id }));
  }

  /** Gives the call to run, or the refusal. */
  async start(id: string, options?: Omit<StartOptions, "ask">): Promise<StartedCall | string> {
    this.checkCurrent();
    return this.batch.start(id, options);
  }

  /** Call it once every call of the step has its result. */
  async endStep(): Promise<TurnEnd | undefined> {
    if (this.batch.step) this.ended = await this.batch.step.end();
    return this.ended;
  }

  private batchOf(step: Step | undefined): Batch {
    return new Batch(step, this.options.mode === "warn", (message) => this.reword(message));
  }

  private checkCurrent(): void {
    if (!this.isSuperseded) return;
    throw new UsageError(
      "A newer run of this conversation has started. For runs side by side, guard one conversation each.",
    );
  }
}
