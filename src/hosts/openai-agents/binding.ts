import type { Runner } from "@openai/agents-core";
import type { Policy } from "../../policy/policy.ts";
import type { AgentRun } from "../../runtime/agent-run.ts";

export type AnyAgent = Parameters<Runner["run"]>[0];

/** The run that a team's agents are in. */
export interface Binding {
  readonly run: AgentRun;
  readonly runner: Runner;
  /** OpenAI keeps the conversation, and each request holds only what is new. */
  readonly isKeptByServer: boolean;
  /** Records the results that must wait until their step is complete. */
  readonly deferred: (() => Promise<void>)[];
}

/** What the parts of a guarded agent know of its team. */
export interface BoundTeam {
  readonly policy: Policy;
  readonly bound: Binding;
  /** Runs what is `deferred`. */
  settle(): Promise<void>;
  guard(agent: AnyAgent): AnyAgent;
}
