/** The model ran out of retries or steps. There is no answer; the calls that ran before it stay done. */
export class TurnFailedError extends Error {
  override readonly name: string = "TurnFailedError";
  /** Reason codes such as `finish.signal`, and the ids of unmet rules. */
  readonly reasons: readonly string[];

  constructor({ message, reasons }: { readonly message: string; readonly reasons: readonly string[] }) {
    super(message);
    this.reasons = reasons;
  }
}
