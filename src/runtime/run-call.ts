import type { Decision } from "../engine/decision.ts";
import type { Ending } from "../engine/ending.ts";
import type { CallResult, ToolCall } from "./calls.ts";
import type { StandIn } from "./stand-in.ts";

/**
 * `interrupted`: it stopped before its side effect, and may start again under the same claim.
 * `running`: it goes on elsewhere, and the host will record its end.
 */
export type CallEnd = Ending | "interrupted" | "running";

/** One framework's way to run one call of a tool. */
export interface ToolPort<Output> {
  execute(): Output | PromiseLike<Output>;
  /** Under an eval, makes the framework's output from what stands in for the tool. Default: as it is. */
  replace?(standIn: StandIn): Output | PromiseLike<Output>;
  /** How an output counts. Default: as it is. */
  read?(output: Output): CallEnd | Promise<CallEnd>;
  /** How an exception counts, if it is the framework's way to say something else. */
  readError?(error: unknown): CallEnd | undefined;
}

export interface StartOptions {
  /** The call as the tool will get it, which is judged again if it has changed. */
  readonly actual?: ToolCall | undefined;
  /** The run's signal. */
  readonly signal?: AbortSignal | undefined;
  /** Gets a person's answer to the step. Without it, a call that waits is returned as it stands. */
  ask?(): Promise<void>;
}

export type Begun = Decision & { readonly idempotencyKey: string; readonly standIn?: StandIn | undefined };

/** The part of a step that keeps the claims. */
export interface CallClaims {
  start(position: number, actual?: ToolCall): Promise<Begun>;
  finish(position: number, ending: Ending): Promise<CallResult | undefined>;
  suspend(position: number): Promise<void>;
  decline(position: number, message?: string): Promise<void>;
}

const ABORTED =
  "This call was not run: the run was stopped before it could start. If it is still wanted, make it again.";

/** The one way from a judged call to its side effect. Gives the decision if the call may not run. */
export async function startCall(
  step: CallClaims,
  position: number,
  { actual, signal, ask }: StartOptions = {},
): Promise<StartedCall | Decision> {
  let begun = await step.start(position, actual);
  if (begun.verdict === "ask" && ask) {
    await ask();
    begun = await step.start(position, actual);
  }
  if (begun.verdict === "allow") return new StartedCall(step, position, begun.idempotencyKey, signal, begun.standIn);
  const { idempotencyKey: _key, standIn: _standIn, ...decision } = begun;
  return decision;
}

/** A call whose side effect may now happen, once. */
export class StartedCall {
  readonly idempotencyKey: string;
  /** Set once its end has been recorded. */
  result: CallResult | undefined;
  /** Called once it is no longer running here. */
  onEnd: (() => void) | undefined;
  private readonly step: CallClaims;
  private readonly position: number;
  private readonly signal: AbortSignal | undefined;
  private readonly standIn: StandIn | undefined;

  constructor(step: CallClaims, position: number, idempotencyKey: string, signal?: AbortSignal, standIn?: StandIn) {
    this.step = step;
    this.position = position;
    this.idempotencyKey = idempotencyKey;
    this.signal = signal;
    this.standIn = standIn;
  }

  /** Runs the tool, and records how it ended. What the tool throws is thrown on. */
  async run<Output>(port: ToolPort<Output>): Promise<Output> {
    if (this.signal?.aborted) await this.withdraw();
    let output: Output;
    try {
      if (!this.standIn) output = await port.execute();
      else output = port.replace ? await port.replace(this.standIn) : (this.standIn() as Output);
    } catch (thrown) {
      await this.record(port.readError?.(thrown) ?? { thrown });
      throw thrown;
    }
    await this.record(port.read ? await port.read(output) : { output });
    return output;
  }

  /** The same for a tool that streams. Its last output is its result. */
  async *stream<Output>(
    execute: () => AsyncIterable<Output>,
    readError?: ToolPort<Output>["readError"],
  ): AsyncGenerator<Output> {
    if (this.signal?.aborted) await this.withdraw();
    let ending: CallEnd = { thrown: new Error("The call was stopped before its last output.") };
    try {
      let last: Output | undefined;
      for await (last of this.standIn ? [this.standIn() as Output] : execute()) yield last;
      ending = { output: last };
    } catch (thrown) {
      ending = readError?.(thrown) ?? { thrown };
      throw thrown;
    } finally {
      await this.record(ending);
    }
  }

  async record(end: CallEnd): Promise<void> {
    if (end === "interrupted") await this.step.suspend(this.position);
    else if (end !== "running") this.result = await this.step.finish(this.position, end);
    this.onEnd?.();
  }

  /** Nothing has happened, so the claim is given back whatever a limit counts. */
  private async withdraw(): Promise<never> {
    await this.step.decline(this.position, ABORTED);
    this.onEnd?.();
    throw this.signal?.reason;
  }
}
