import type { Policy } from "../policy/policy.ts";
import type { EnforceOptions } from "../runtime/options.ts";
import type { Tokens } from "./report.ts";

/** What the agent is built from, for one run of one case. */
export interface TrialSetup {
  /** Give the host this policy and these options in every mode: eval watches the agent through them. */
  readonly policy: Policy;
  readonly options: Required<Pick<EnforceOptions, "mode" | "onDecision">>;
  /** A conversation id that no other trial has. */
  readonly id: string;
  readonly context: Record<string, unknown>;
  /** Aborted at the time limit. */
  readonly signal: AbortSignal;
  /** Call it for each model response, if tokens are to be reported. */
  readonly countTokens: (tokens: Tokens) => void;
}

/** Takes one user message, and resolves when that turn is over. Its result is not read. */
type Respond = (message: string) => Promise<unknown>;

/** Starts a fresh conversation. */
export type EvalAgent = (setup: TrialSetup) => Respond | Promise<Respond>;
