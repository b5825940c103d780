import type { Context } from "../expressions/expression.ts";
import type { DecisionListener } from "../observe/events.ts";
import type { AgentTools } from "../policy/tool-call-types.ts";
import type { FactLoaders } from "../rules/loaded-values.ts";
import type { Need } from "../rules/watchers.ts";
import type { ConversationState } from "../state/state.ts";
import type { Store } from "../state/store.ts";
import type { Selector } from "./selector.ts";
import type { Visibility } from "./steering.ts";

/** The options that every host takes. */
export interface EnforceOptions {
  /** Where spent quota and bans are kept. Needed for `scope: shared`, and to hold a limit across processes and crashes. */
  readonly store?: Store | undefined;
  readonly onDecision?: DecisionListener | undefined;
  /** A function for each fact of the policy's that has `load: true`. */
  readonly facts?: FactLoaders | undefined;
  /** Picks the tools for each turn, if the policy has `select`. */
  readonly selector?: Selector | undefined;
  /** `warn` tries the whole policy out: it reports what it would refuse, and refuses nothing. */
  readonly mode?: "enforce" | "warn" | undefined;
  /** The ids of rules that this host can't enforce, and that you accept to go without. */
  readonly unenforced?: readonly string[] | undefined;
  /** Tools, or their names, that the policy names and the host can't see: a subagent's, or another server's. */
  readonly otherTools?: AgentTools | readonly object[] | undefined;
  /** Default: `Date.now`. */
  readonly clock?: (() => number | Date) | undefined;
}

/** What a host says of itself and of its agent. */
export interface HostOptions extends EnforceOptions {
  readonly tools?: unknown;
  /** The agent may have more tools than these. */
  readonly partialTools?: boolean | undefined;
  readonly lacks?: readonly Need[] | undefined;
  /** The host can run no tool itself. */
  readonly cannotMend?: boolean | undefined;
  /** The host brings a selector of its own. */
  readonly hostSelects?: boolean | undefined;
  /** The host offers the policy's think tool itself, so the agent must have none of that name. */
  readonly addsThinkTool?: boolean | undefined;
  /** The calls made inside its tools are judged too. */
  readonly hasSubagents?: boolean | undefined;
  /** The tools that run where no gate stands, each with the reason. */
  readonly outside?: ReadonlyMap<string, string> | undefined;
  /** Names the host in errors. */
  readonly host?: string | undefined;
  /** Serves where no `store` is given. It does not count as one for shared limits. */
  readonly fallbackStore?: Store | undefined;
}

export interface OpenOptions {
  /** Names the conversation in the store and in events. */
  readonly id?: string | undefined;
  /** Values from the application, never from the model. */
  readonly context?: Context | undefined;
  /** What `snapshot()` returned. With a store, pass `null` to start a conversation whose evidence you save and rewind. */
  readonly state?: ConversationState | null | undefined;
}

/** The options of every host that sees the model's requests. */
export interface SteeringOptions {
  /** What becomes of blocked tools in a request. Default: what suits the model's provider. */
  readonly visibility?: Visibility | undefined;
  /**
   * Keeps each response out of a stream until it is accepted.
   * Default: only when the policy has a rule about answers, or a call is still owed.
   */
  readonly holdAnswers?: boolean | undefined;
}

/** The options of a host whose framework saves no state of ours. */
export interface GuardOptions extends EnforceOptions, OpenOptions, SteeringOptions {}
