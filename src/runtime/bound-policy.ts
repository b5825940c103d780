import type { RuleIndex } from "../engine/rule-index.ts";
import { SetupError } from "../errors.ts";
import type { Context } from "../expressions/expression.ts";
import type { DecisionListener } from "../observe/events.ts";
import { describeTools } from "../policy/describe-tools.ts";
import type { Policy } from "../policy/policy.ts";
import { describeWithPriority, writePrompt } from "../policy/prompt.ts";
import type { ThinkTool } from "../policy/think-tool.ts";
import type { Need } from "../rules/rule.ts";
import { LocalBackend, StoreBackend } from "../state/backend.ts";
import { type ConversationState, checkState } from "../state/state.ts";
import type { Store } from "../state/store.ts";
import { TransactionRunner } from "../state/transactions.ts";
import { Conversation, type ConversationSettings, checkContext } from "./conversation.ts";
import { ruleIndexFor } from "./rule-index-cache.ts";
import type { Selector } from "./selector.ts";

/** The options that every host takes. */
export interface EnforceOptions {
  /** Where spent quota and bans are kept. Needed for `scope: shared`, and to hold a limit across processes and crashes. */
  readonly store?: Store | undefined;
  readonly onDecision?: DecisionListener | undefined;
  /** Picks the tools for each turn, if the policy has `select`. */
  readonly selector?: Selector | undefined;
  /** `warn` tries the whole policy out: it reports what it would refuse, and refuses nothing. */
  readonly mode?: "enforce" | "warn" | undefined;
  /** The ids of rules that this host can't enforce, and that you accept to go without. */
  readonly unenforced?: readonly string[] | undefined;
  /** Default: `Date.now`. */
  readonly clock?: (() => number | Date) | undefined;
}

export interface HostOptions extends EnforceOptions {
  readonly tools?: unknown;
  /** The agent may have more tools than these. */
  readonly partialTools?: boolean | undefined;
  readonly lacks?: readonly Need[] | undefined;
  /** The host brings a selector of its own. */
  readonly hostSelects?: boolean | undefined;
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

/** A policy set up for one agent. It opens that agent's conversations. */
export class BoundPolicy {
  readonly prompt: string;
  readonly thinkTool: ThinkTool | undefined;
  /** The ids of the prohibitions that forgetting earlier turns would weaken. */
  readonly outlivesTurn: readonly string[];
  private readonly ruleIndex: RuleIndex;
  private readonly settings: ConversationSettings;
  private readonly options: HostOptions;

  constructor(policy: Policy, options: HostOptions = {}) {
    const tools = options.tools === undefined ? undefined : describeTools(options.tools);
    const { ruleIndex, skip } = ruleIndexFor(policy, tools, options);
    const groups = [...(ruleIndex.select?.groups ?? [])].map(([name, { about }]) => ({ name, about }));
    const ownTools = (tools ?? [])
      .filter(({ name }) => name !== ruleIndex.thinkTool)
      .map(({ name, description = "" }) => ({ name, about: description }));
    this.ruleIndex = ruleIndex;
    this.options = options;
    this.thinkTool = policy.thinkTool;
    this.settings = {
      thinkTool: policy.thinkTool,
      selector: options.selector,
      hostSelects: options.hostSelects === true,
      choices: groups.length > 0 ? groups : ownTools,
    };
    const answerless = { ...ruleIndex.finish, maxSteps: undefined };
    this.prompt =
      skip.length === 0
        ? policy.prompt
        : writePrompt({ ...ruleIndex.policy, rules: ruleIndex.rules, finish: answerless });
    this.outlivesTurn = ruleIndex.rules
      .filter((rule) => rule.outlivesTurn && rule.mode === "enforce" && !ruleIndex.trial)
      .map((rule) => rule.id);
  }

  /** A tool's description, with its place in `priority`. */
  describe(tool: string, description = ""): string {
    return describeWithPriority(this.ruleIndex.policy, tool, description);
  }

  open({ id, context, state }: OpenOptions = {}): Conversation {
    const { store = this.options.fallbackStore, clock = Date.now, onDecision } = this.options;
    if (id !== undefined && (typeof id !== "string" || id === ""))
      throw new SetupError("A conversation's `id` must be text, and not empty.");
    const saved = state === undefined || state === null ? state : checkState(state);
    const name = id ?? saved?.id ?? crypto.randomUUID();
    const backend = store ? new StoreBackend(name, store, saved) : new LocalBackend(name, saved);
    return new Conversation(
      new TransactionRunner(name, this.ruleIndex, backend, checkContext(context), clock, onDecision),
      this.settings,
    );
  }
}
