import { resolve } from "node:path";
import type { TurnEnd } from "../../engine/turn.ts";
import { SetupError } from "../../errors.ts";
import type { Context } from "../../expressions/expression.ts";
import { errorMessage } from "../../json.ts";
import { type DecisionEvent, notify } from "../../observe/events.ts";
import { noticesOf } from "../../observe/notices.ts";
import { describeTools } from "../../policy/describe-tools.ts";
import { compiled, type Policy } from "../../policy/policy.ts";
import type { Need } from "../../rules/watchers.ts";
import { BoundPolicy } from "../../runtime/bound-policy.ts";
import { refuseOpenOptions } from "../../runtime/check-open-options.ts";
import { checkContext } from "../../runtime/conversation.ts";
import type { EnforceOptions, HostOptions } from "../../runtime/options.ts";
import type { Store } from "../../state/store.ts";
import { saysDenied } from "../../traces/claude/tool-response.ts";
import { blocked, type HookEvent, type HookOutput, isCallEvent } from "./hook-event.ts";
import { ProtectedFiles, type ProtectedPaths } from "./protected-files.ts";
import { Session } from "./session.ts";
import { SessionStore } from "./session-store.ts";
import { stateFolder } from "./state-folder.ts";
import { isMcpTool, knownTools } from "./tools.ts";

export interface HookOptions extends Omit<EnforceOptions, "selector"> {
  /** Values from the application. Rules also see `project` and `cwd`, unless this has its own. */
  readonly context?: Context | undefined;
  /** `false` lets the agent's tools change the policy, the settings and the state. A list adds paths to those. */
  readonly protect?: boolean | readonly string[] | undefined;
}

/** What the command and the SDK's hooks do differently. */
export interface HookSetup {
  /** Tells this policy's conversation from that of another policy in the same session. */
  readonly label: string | undefined;
  /** The folder in which the session began. */
  projectOf(event: HookEvent): string;
  readonly paths?: ProtectedPaths;
  wasDenied?(id: string): boolean;
  onTurn?(ended: TurnEnd | undefined): void;
}

/** Claude Code lets an answer through at the ninth time that it is sent back. */
const MAX_RETRIES = 7;

/** A policy set up for Claude Code. It answers hook events, and what it can't judge it blocks. */
export class HookGuard {
  readonly #policy: Policy;
  readonly #options: HookOptions & HostOptions & { readonly store: Store; readonly tools: readonly string[] };
  readonly #setup: HookSetup;
  readonly #protectedFiles: ProtectedFiles | undefined;

  /** Throws a `SetupError` if the policy can't be enforced. */
  constructor(policy: Policy, options: HookOptions, setup: HookSetup) {
    refuseOpenOptions(options, "A Claude Code hook", {
      id: "A conversation is a session: go on with one by `resume`.",
      state: "Sessions are kept in the `store`.",
    });
    const otherTools = describeTools(options.otherTools ?? []).map(({ name }) => name);
    const { protect = true, mode, store = new SessionStore() } = options;
    const think = policy.thinkTool?.name;
    const lacksThinkTool = think !== undefined && !isMcpTool(think) && !otherTools.includes(think);
    const lacks: Need[] = ["selector", "annotations", ...(lacksThinkTool ? (["thoughts"] as const) : [])];
    if (!options.facts) lacks.push("loaders");
    this.#policy = policy;
    const tools = knownTools(policy, otherTools);
    this.#options = {
      ...options,
      store,
      tools,
      partialTools: true,
      host: "A Claude Code hook",
      lacks,
      cannotMend: true,
    };
    this.#setup = setup;
    checkContext(options.context);
    new BoundPolicy(policy, this.#options);
    const { finish, locate } = compiled(policy);
    if ((finish.retries ?? 0) > MAX_RETRIES)
      throw new SetupError(
        `\`finish.retries\` may be at most ${MAX_RETRIES}: Claude Code soon lets an answer through.`,
      );
    if (protect === false || mode === "warn") return;
    const readable = [locate([]).file ?? [], protect === true ? [] : protect, setup.paths?.readable ?? []].flat();
    this.#protectedFiles = new ProtectedFiles({
      readable: readable.map((path) => resolve(path)),
      hidden: [stateFolder(), ...(setup.paths?.hidden ?? [])].map((path) => resolve(path)),
    });
  }

  /** It never rejects. */
  async handle(event: HookEvent): Promise<HookOutput> {
    const name = event.hook_event_name;
    const notices: string[] = [];
    let fault: string | undefined;
    const onDecision = (decided: DecisionEvent): void => {
      if (decided.type === "error") fault ??= decided.message;
      notices.push(...noticesOf(decided));
      if (this.#options.onDecision) notify(this.#options.onDecision, decided);
    };
    let output: HookOutput = {};
    try {
      const session = this.#open(event, onDecision);
      output = await session.handle(event);
      if (session.startedTurn || (session.ended && fault === undefined)) this.#setup.onTurn?.(session.ended);
      if (session.startedTurn && this.#options.store instanceof SessionStore) await this.#options.store.sweep();
    } catch (error) {
      fault = errorMessage(error);
      output = {};
    }
    if (fault !== undefined) {
      const reason = `toolrail could not check the rules: ${fault}`;
      if (this.#options.mode === "warn") return { systemMessage: reason };
      if (name === "Stop")
        this.#setup.onTurn?.({
          status: "failed",
          reasons: ["store.unavailable"],
          message: reason,
          warnings: [],
          calls: [],
        });
      // The cause may quote a connection string, so only the user is shown it.
      return { ...blocked(name, isCallEvent(name) ? "toolrail could not check it." : reason), systemMessage: reason };
    }
    return notices.length > 0 ? { ...output, systemMessage: [...new Set(notices)].join("\n") } : output;
  }

  #open(event: HookEvent, onDecision: (event: DecisionEvent) => void): Session {
    const { label, projectOf, wasDenied } = this.#setup;
    const { session_id, cwd } = event;
    const project = projectOf(event);
    const boundPolicy = new BoundPolicy(this.#policy, { ...this.#options, onDecision });
    const id = label === undefined ? session_id : `${session_id}/${label}`;
    return new Session({
      conversation: boundPolicy.open({ id, context: withFolders(this.#options.context ?? {}, project, cwd) }),
      store: this.#options.store,
      boundPolicy,
      tools: this.#options.tools,
      refusal: ({ tool_name, tool_input }) =>
        this.#protectedFiles?.refusal(tool_name, Object(tool_input), cwd, project),
      wasDenied: (call, response) => wasDenied?.(call) ?? saysDenied(response),
    });
  }
}

/** An instance is kept as it is: a copy would lack its getters. */
function withFolders(context: Context, project: string, cwd: string): Context {
  const prototype = Object.getPrototypeOf(context);
  return prototype === null || Object.getPrototypeOf(prototype) === null ? { project, cwd, ...context } : context;
}
