import { ensureConfig, type RunnableConfig } from "@langchain/core/runnables";
import { SetupError, UsageError } from "../../errors.ts";
import { errorMessage } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { BoundPolicy } from "../../runtime/bound-policy.ts";
import { type CallHome, enclosingCall, enclosingCallOf } from "../../runtime/enclosing-call.ts";
import type { EnforceOptions } from "../../runtime/options.ts";
import { noteTeamTools } from "../../runtime/team-tools.ts";
import { warnOnce } from "../../runtime/warn-once.ts";
import { besideCheckpointStore } from "../../state/memory-store.ts";
import type { Store } from "../../state/store.ts";
import { checkSurvivesCrash } from "./check-memory.ts";
import { checkOptions } from "./check-options.ts";
import { checkVersions } from "./check-version.ts";
import { refusalOf } from "./gate-call.ts";
import { NestedCalls } from "./nested-calls.ts";
import { contextOf, threadOf } from "./place.ts";
import { callOf } from "./tool-args.ts";
import { isTool, type Tool, withInvoke } from "./tools.ts";
import { invokeInside, watchTools } from "./watch-tools.ts";

/** They apply to calls made with no toolrail agent around them. Inside one, that agent's options hold. */
export type GuardToolsOptions = Omit<EnforceOptions, "selector">;

const guarded = new WeakMap<Tool, { readonly policy: Policy; readonly inner: Tool }>();

/** The same tools with the gate inside, so that no path to them goes round it. Hand out only these. */
export function guardTools<const Tools extends readonly { readonly name: string }[]>(
  policy: Policy,
  tools: Tools,
  options: GuardToolsOptions = {},
): { -readonly [Index in keyof Tools]: Tools[Index] } {
  checkVersions();
  checkOptions(options, "guardTools");
  const guard = new ToolGuard(policy, tools.map(unguarded(policy)), options);
  noteTeamTools(policy, guard.tools);
  return guard.tools.map((inner) => {
    watchTools(inner);
    const tool: Tool = withInvoke(inner, (input, config) => guard.invoke(tool, inner, input, ensureConfig(config)));
    guarded.set(tool, { policy, inner });
    return tool;
  }) as never;
}

function unguarded(policy: Policy): (tool: unknown, index: number) => Tool {
  return (tool, index) => {
    if (!isTool(tool)) throw new UsageError(`guardTools takes LangChain tools, and item ${index} is not one.`);
    const guard = guarded.get(tool);
    return guard?.policy === policy ? guard.inner : tool;
  };
}

class ToolGuard {
  readonly tools: readonly Tool[];
  private readonly policy: Policy;
  private readonly options: GuardToolsOptions;
  /** By thread, for calls with no toolrail agent around them. */
  private readonly underWay = new Map<string, NestedCalls>();
  private readonly store: Store;
  private alone: BoundPolicy | undefined;

  constructor(policy: Policy, tools: readonly Tool[], options: GuardToolsOptions) {
    this.policy = policy;
    this.tools = tools;
    this.options = options;
    this.store = options.store ?? besideCheckpointStore();
  }

  async invoke(tool: Tool, inner: Tool, input: unknown, config: RunnableConfig): Promise<unknown> {
    const call = callOf(inner, input);
    const enclosing = enclosingCallOf(this.policy);
    if (enclosing) {
      if (
        this.options.store &&
        !enclosingCall((home) => home.store === this.store && home.boundPolicy.policy === this.policy) &&
        enclosing.isRunBy(tool, { ...call, id: call.id })
      ) {
        throw new SetupError(
          `guardTools has a store that the agent running ${call.name} does not, so each would keep its own counts. ` +
            "Pass the same `store` to both.",
        );
      }
      // A tool that is no StructuredTool is not watched.
      return invokeInside(tool, input, config, (given, settings) => inner.invoke(given, settings));
    }
    const thread = threadOf(config);
    if (thread === undefined) {
      return refusalOf(
        call,
        `${call.name} was not run: it is guarded, and this call is in no conversation. The application must call it ` +
          "from an agent with toolrailMiddleware, or pass `configurable: { thread_id }`.",
      );
    }
    let home: CallHome;
    try {
      home = this.openAlone(thread, config);
    } catch (error) {
      // A tool node gives a tool's error to the model, and to nobody else.
      warnOnce(errorMessage(error));
      throw error;
    }
    const calls = this.underWay.get(thread) ?? new NestedCalls("", this.tools);
    this.underWay.set(thread, calls);
    try {
      return await calls.invoke(home, inner, input, config);
    } finally {
      if (calls.isIdle) this.underWay.delete(thread);
    }
  }

  private openAlone(id: string, config: RunnableConfig): CallHome {
    this.alone ??= new BoundPolicy(this.policy, {
      ...this.options,
      tools: this.tools,
      lacks: ["turns", "answers", "selector", "messages"],
      host: "guardTools without toolrailMiddleware",
      fallbackStore: this.store,
    });
    if (!this.options.store && this.alone.needsEarlierTurns.length > 0) {
      throw new SetupError(
        `Guarded tools can't write to a checkpoint, so they have nowhere to keep ${this.alone.needsEarlierTurns.join(", ")}. ` +
          "Add toolrailMiddleware to the agent, or pass guardTools a `store`, such as memoryStore().",
      );
    }
    if (!this.options.store) checkSurvivesCrash(this.alone, config);
    const conversation = this.alone.open({ id, context: contextOf(config) });
    return { boundPolicy: this.alone, conversation, store: this.store };
  }
}
