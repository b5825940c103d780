import { type AIMessage, BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import { ensureConfig, type RunnableConfig } from "@langchain/core/runnables";
import { getConfig, getCurrentTaskInput } from "@langchain/langgraph";
import { SetupError, ToolFailure, UsageError } from "../../errors.ts";
import { isRecord } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { BoundPolicy } from "../../runtime/bound-policy.ts";
import type { EnforceOptions } from "../../runtime/options.ts";
import { besideCheckpointStore } from "../../state/memory-store.ts";
import type { Store } from "../../state/store.ts";
import { contextOf, threadOf } from "./agent.ts";
import { Batch } from "./batch.ts";
import { checkVersions } from "./check-version.ts";
import { argsOf, gateCall, isToolCall } from "./gate-call.ts";
import { enclosing, enclosingHome, endIdle, guardOf, type Home, registerGuard } from "./guarded.ts";
import { sharesTask } from "./internals.ts";
import { errorResult, isTruncated, openCalls } from "./messages.ts";
import { parseArgs } from "./tool-args.ts";
import { isTool, type Tool, withInvoke } from "./tools.ts";

/** They apply to calls made with no toolrail agent around them. Inside one, that agent's options hold. */
export type GuardToolsOptions = Omit<EnforceOptions, "selector">;

/** The same tools with the gate inside, so that no path to them goes round it. Hand out only these. */
export function guardTools<const Tools extends readonly { readonly name: string }[]>(
  policy: Policy,
  tools: Tools,
  options: GuardToolsOptions = {},
): { -readonly [Index in keyof Tools]: Tools[Index] } {
  checkVersions();
  const guard = new Guard(policy, tools.map(unguarded(policy)), options);
  return guard.tools.map((inner) => {
    const guarded = withInvoke(inner, (input, config) => guard.invoke(inner, input, ensureConfig(config)));
    registerGuard(guarded, { policy, inner, store: options.store });
    return guarded;
  }) as never;
}

function unguarded(policy: Policy): (tool: unknown, index: number) => Tool {
  return (tool, index) => {
    if (!isTool(tool)) throw new UsageError(`guardTools takes LangChain tools, and item ${index} is not one.`);
    const guard = guardOf(tool);
    return guard?.policy === policy ? guard.inner : tool;
  };
}

class Guard {
  readonly tools: readonly Tool[];
  private readonly policy: Policy;
  private readonly options: GuardToolsOptions;
  private readonly batches = new WeakMap<AIMessage, { signal: unknown; batch: Promise<Batch> }>();
  /** By conversation, for calls with no toolrail agent around them. */
  private readonly unended = new Map<string, Set<Batch>>();
  private readonly store: Store;
  private alone: BoundPolicy | undefined;

  constructor(policy: Policy, tools: readonly Tool[], options: GuardToolsOptions) {
    this.policy = policy;
    this.tools = tools;
    this.options = options;
    this.store = options.store ?? besideCheckpointStore();
  }

  async invoke(tool: Tool, input: unknown, config: RunnableConfig): Promise<unknown> {
    const call = isToolCall(input) ? { ...input, name: tool.name } : { name: tool.name, args: argsOf(input) };
    const refuse = (refusal: ToolMessage): ToolMessage => {
      // Code that passed bare arguments expects a bare result, and would take a refusal for one.
      if (call.id === undefined) throw new ToolFailure(refusal.text);
      return refusal;
    };
    const home = enclosingHome(this.policy) ?? this.openAlone(config);
    if (!home) {
      return refuse(
        errorResult(
          call,
          `${tool.name} was not run: it is guarded, and this call is in no conversation. The application must call it ` +
            "from an agent with toolrailMiddleware, or pass `configurable: { thread_id }`.",
        ),
      );
    }
    const batch = await this.batchOf(call, home, config);
    const position = Math.max(0, batch.positionOf(call));
    const gated = {
      batch,
      position,
      call,
      signal: config.signal,
      tool: enclosing(tool, this.policy, { conversation: batch.conversation, store: home.store }),
      argsOf: (actual: ToolCall) => parseArgs(tool, actual.args),
    };
    home.batches.add(batch);
    try {
      const work = gateCall(gated, async (admitted) => ({ output: await admitted?.invoke(input, config) }));
      const result = await batch.track(position, work);
      return ToolMessage.isInstance(result) ? refuse(result) : result.output;
    } finally {
      if (batch.isDone && home.batches.delete(batch) && (await batch.settled())) await batch.step.end();
      if (this.unended.get(home.conversation.id)?.size === 0) this.unended.delete(home.conversation.id);
    }
  }

  private openAlone(config: RunnableConfig): Home | undefined {
    const id = threadOf(config);
    if (id === undefined) return undefined;
    this.alone ??= new BoundPolicy(this.policy, {
      ...this.options,
      tools: this.tools,
      lacks: ["turns", "answers", "selector"],
      host: "guardTools without toolrailMiddleware",
      fallbackStore: this.store,
    });
    if (!this.options.store && this.alone.outlivesTurn.length > 0) {
      throw new SetupError(
        `Guarded tools can't write to a checkpoint, so they have nowhere to keep ${this.alone.outlivesTurn.join(", ")}. ` +
          "Add toolrailMiddleware to the agent, or pass guardTools a `store`, such as memoryStore().",
      );
    }
    const batches = this.unended.get(id) ?? new Set();
    this.unended.set(id, batches);
    return { conversation: this.alone.open({ id, context: contextOf(config) }), store: this.store, batches };
  }

  /** The calls of one AI message are one step, so that none of them unlocks another. Any other call is a step alone. */
  private batchOf(call: ToolCall, home: Home, config: RunnableConfig): Promise<Batch> {
    // A hand-written tool node passes its tools no state.
    const { state = sharesTask() ? getCurrentTaskInput() : undefined } = config as { state?: unknown };
    const messages = isRecord(state) ? state.messages : state;
    const { message, calls } = openCalls(Array.isArray(messages) ? messages.filter(BaseMessage.isInstance) : []);
    const guarded = calls.filter(({ name }) => this.tools.some((tool) => tool.name === name));
    if (!message || call.id === undefined || !guarded.some(({ id }) => id === call.id)) {
      return this.openBatch(home, [call], {});
    }
    const known = this.batches.get(message);
    // A resumed run has another signal, and its own view of the conversation.
    const signal = ((config as { config?: RunnableConfig }).config ?? getConfig())?.signal;
    if (known && known.signal === signal) return known.batch;
    const batch = this.openBatch(home, guarded, { id: message.id, truncated: isTruncated(message) });
    this.batches.set(message, { signal, batch });
    return batch;
  }

  private async openBatch(
    { conversation, batches }: Home,
    calls: readonly ToolCall[],
    options: { id?: string; truncated?: boolean },
  ): Promise<Batch> {
    const parsed = await Promise.all(
      calls.map(async ({ name, args }) => {
        const tool = this.tools.find((each) => each.name === name);
        return { tool: name, args: await parseArgs(tool, args) };
      }),
    );
    await endIdle(batches);
    return new Batch(conversation, await conversation.step(parsed, { ...options, overlap: true }), calls);
  }
}
