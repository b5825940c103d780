import type { EnforceOptions, OpenOptions } from "./bound-policy.ts";
import type { Visibility } from "./steering.ts";

export interface GuardOptions extends EnforceOptions, OpenOptions {
  /** What becomes of blocked tools in a request. Default: what suits the model's provider. */
  readonly visibility?: Visibility | undefined;
  /**
   * Keeps each response out of a stream until it is accepted.
   * Default: only when the policy has a `finish` block, or a call is still owed.
   */
  readonly holdAnswers?: boolean | undefined;
}
