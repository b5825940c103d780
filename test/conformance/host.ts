import type { EnforceOptions, Policy } from "toolrail";

/** One framework, as the conformance driver sees it. An adapter translates; the driver does all the asserting. */
export interface Host {
  name: string;
  /** A scenario is played up to the first step that needs one of these, and skipped if its policy needs one. */
  lacks?: Feature[];
  /** A scenario that sends the model back more often is skipped. */
  maxRetries?: number;
  /** Builds a real agent whose model is `stage.model` and whose tools call `stage.execute`. */
  start(stage: Stage): HostAgent | Promise<HostAgent>;
}

export type Feature =
  | "turns" // a second user message
  | "answers" // answer steps, `ends`, `stop: length`
  | "messages" // what the user said
  | "responses" // it sees a whole response: why it stopped, and calls that are malformed or of no tool
  | "batches"
  | "lateClaims" // a call that waits for a person holds no quota, and is judged after the rest of its batch
  | "plans" // plan steps are passed over, and the scenario goes on
  | "selector"
  | "approval"
  | "clock" // `wait`
  | "mending" // it can run a tool itself
  | "resume"; // `run` with no message: a restart, a new context or a return to a conversation in mid-turn

export interface Stage {
  policy: Policy;
  /** The policy as plain data, for a host that reads it from a file. */
  policySource: unknown;
  /** The agent's tools, without the think tool. Give each a schema that takes any object. */
  tools: string[];
  /** Pass these on to toolrail. They last across restarts. */
  options: Required<Pick<EnforceOptions, "store" | "clock" | "onDecision" | "selector" | "facts">>;
  /** Call it for each model request. To leave a turn unfinished it rejects: let that end `run`, without retrying. */
  model(request: ModelRequest): Promise<ModelStep>;
  /** The body of every tool: the side effect. */
  execute(tool: string, args: Record<string, unknown>): ToolEnding;
  /** The person's answer. Call it once for each approval request that the host raises, in order. */
  approve(tool: string, args: Record<string, unknown>): boolean;
}

export interface HostAgent {
  /** Runs the agent, answering approval requests on the way, until the turn ends. */
  run(input: RunInput): Promise<TurnEnd>;
  /** Builds the agent anew, keeping only what the application would have saved, passed through JSON. */
  restart(): void | Promise<void>;
  close?(): void | Promise<void>;
}

export interface RunInput {
  conversation: string;
  context: Record<string, unknown>;
  /** Starts a turn, even if the last one was left unfinished. Without it, the unfinished turn goes on. */
  message?: string;
}

/** What the framework really sent to the model. */
export interface ModelRequest {
  /** The tools it may call, with blocked tools removed. None if the tool choice is "none". */
  offered: string[];
  forced: string | null;
  /** Every tool result in the history. Leave `isError` out if the framework has no such flag. */
  results: { id: string; text: string; isError?: boolean; isPersonsOwn?: boolean }[];
  /** All the text of the request, system prompt included, in which the driver looks for feedback. */
  text: string;
}

export interface ModelStep {
  text: string;
  /** Ids are unique in a scenario. */
  calls: { id: string; tool: string; args: Record<string, unknown> }[];
  /** Report the token limit as the reason for stopping. */
  truncated: boolean;
  /** Add a call whose arguments are not JSON. */
  malformed: boolean;
}

/** `fails`: throw `ToolFailure`. `errors`: give the framework's error result. `throws`: throw a plain `Error`. */
export interface ToolEnding {
  kind: "returns" | "fails" | "errors" | "throws";
  text: string;
}

/** The turn's outcome as the application receives it. toolrail's own outcome objects fit. */
export type TurnEnd = { calls: readonly { tool: string; status: string; id?: string }[] } & (
  | { status: "final"; report: string; signal?: string | null; capped?: boolean }
  | { status: "failed"; reasons: readonly string[] }
);
