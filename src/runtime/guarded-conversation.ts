import type { TurnEnd } from "../engine/turn.ts";
import { SetupError } from "../errors.ts";
import { placeOfTurn, type SpokenMessage } from "../ledger/rewind.ts";
import type { Thought } from "../ledger/thoughts.ts";
import { describeTools, type ToolInfo } from "../policy/describe-tools.ts";
import type { Policy } from "../policy/policy.ts";
import type { ConversationState } from "../state/state.ts";
import { AgentRun } from "./agent-run.ts";
import { BoundPolicy } from "./bound-policy.ts";
import type { ApprovalRequest } from "./calls.ts";
import type { Conversation } from "./conversation.ts";
import { enclosingCall } from "./enclosing-call.ts";
import { checkHasId } from "./open-conversation.ts";
import type { GuardOptions } from "./options.ts";
import { checkVisibility } from "./steering.ts";
import { scratchStore, storeForSubagent } from "./subagent-store.ts";
import { warnOnce } from "./warn-once.ts";

/** Only `final` has a report. `unfinished`: the run is under way, or something other than the policy stopped it. */
export type TurnOutcome =
  | TurnEnd
  | { readonly status: "waiting"; readonly requests: readonly ApprovalRequest[] }
  | { readonly status: "unfinished" };

export interface RunSetup {
  readonly tools: readonly ToolInfo[];
  /** The tools that toolrail can't run itself, each with the reason. */
  readonly outside: ReadonlyMap<string, string>;
  /** Those of subagents, as far as the host can find them. */
  readonly otherTools?: readonly ToolInfo[];
  /** The user's new message. Without one, the run goes on with the last turn. */
  readonly message: string | undefined;
  /** What user and model have said, the new message included, if the application passes that as a list. */
  readonly spoken?: readonly SpokenMessage[] | undefined;
  /** The input shows that the model has spoken before. */
  readonly hasHistory: boolean;
  /** The framework's own context. The `context` option replaces it. */
  readonly context: unknown;
}

const REMEMBER = "Pass `store` and `id`, or pass as `state` what snapshot() returned after the last run";

/** One conversation, for a framework that runs its own loop and saves no state of ours. */
export abstract class GuardedConversation {
  readonly #policy: Policy;
  readonly #options: GuardOptions;
  #conversation: Conversation;
  #run: AgentRun | undefined;

  constructor(policy: Policy, options: GuardOptions) {
    checkVisibility(options.visibility);
    checkHasId(options);
    this.#policy = policy;
    this.#options = options;
    this.#conversation = new BoundPolicy(policy, { ...options, hostSelects: true }).open(options);
  }

  /** How the turn stands after the latest run. */
  get outcome(): TurnOutcome {
    const requests = this.#run?.batch.waiting ?? [];
    return this.#run?.ended ?? (requests.length > 0 ? { status: "waiting", requests } : { status: "unfinished" });
  }

  /** The latest 50 thoughts, in order, each with the calls that it led to. */
  thoughts(): Promise<Thought[]> {
    return this.#conversation.thoughts();
  }

  /** The state to save, and to pass as `state` later. With `store` and `id` there is nothing to save. */
  snapshot(): ConversationState {
    return this.#conversation.snapshot();
  }

  /** @internal Each run may bring other tools, so each binds the policy anew. */
  protected startRun({
    tools,
    otherTools: found = [],
    outside,
    message,
    spoken,
    hasHistory,
    context,
  }: RunSetup): AgentRun {
    const [policy, { id }] = [this.#policy, this.#conversation];
    // A run inside one of this object's own tools is a subagent's, and must not take its caller's place.
    const isInsideItself = enclosingCall(({ conversation }) => conversation === this.#conversation) !== undefined;
    const given = this.#options.store;
    const store = isInsideItself ? scratchStore() : given && storeForSubagent(policy, given, id);
    const options = { ...this.#options, store };
    const otherTools = [...found, ...describeTools(options.otherTools ?? [])];
    const boundPolicy = new BoundPolicy(policy, {
      ...options,
      tools,
      otherTools,
      outside,
      hasSubagents: true,
      hostSelects: true,
      addsThinkTool: true,
    });
    if (isInsideItself) return new AgentRun(boundPolicy, boundPolicy.open({ id }), options, message, context);
    if (hasHistory && options.mode !== "warn") this.#checkRemembered(boundPolicy, message === undefined);
    const isInStore = options.store !== undefined && options.state === undefined;
    const state = isInStore ? undefined : this.snapshot();
    this.#conversation = boundPolicy.open({ id, state });
    if (spoken && message !== undefined) this.#conversation.placeOfNextTurn = placeOfTurn(spoken);
    // The earlier run holds a copy of the state, from which it could spend the same quota again.
    this.#run?.supersede();
    this.#run = new AgentRun(boundPolicy, this.#conversation, options, message, context);
    // A user may send several messages before the agent answers.
    const latest = spoken?.slice(spoken.findLastIndex(({ role }) => role !== "user") + 1).map(({ text }) => text);
    if (message !== undefined) this.#run.said = latest ?? [message];
    return this.#run;
  }

  #checkRemembered({ needsEarlierTurns, needsEvidence }: BoundPolicy, goesOn: boolean): void {
    if (this.#run || this.#options.store || this.#options.state !== undefined) return;
    if (goesOn) throw new SetupError(`This run goes on with a turn that toolrail has no record of. ${REMEMBER}.`);
    if (needsEarlierTurns.length === 0) {
      if (needsEvidence)
        warnOnce(`The input holds earlier turns, whose calls and words count as no evidence. ${REMEMBER}.`);
      return;
    }
    throw new SetupError(
      `The input holds earlier turns that toolrail has no record of, so ${needsEarlierTurns.map((id) => `"${id}"`).join(", ")} would start anew. ${REMEMBER} (\`state: null\` if the conversation really is new).`,
    );
  }
}
