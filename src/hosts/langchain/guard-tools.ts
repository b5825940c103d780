import { type AIMessage, type BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import { ensureConfig, type RunnableConfig } from "@langchain/core/runnables";
import type { Conversation } from "../../conversation/conversation.ts";
import { type EnforceOptions, Enforcer, SetupError } from "../../conversation/enforcer.ts";
import { besideCheckpointStore } from "../../conversation/memory-store.ts";
import { ToolFailure } from "../../conversation/step.ts";
import { isRecord } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { passOverAnswers } from "./approvals.ts";
import { Batch } from "./batch.ts";
import { argsOf, gateCall, isToolCall } from "./gate-call.ts";
import { enclosing, enclosingConversation, guardOf, registerGuard } from "./guarded.ts";
import { errorResult, isTruncated, openCalls } from "./messages.ts";
import { contextOf, threadOf } from "./rail.ts";
import { parseArgs } from "./tool-args.ts";
import { isTool, type Tool, withInvoke } from "./tools.ts";

/** They apply to calls made with no toolrail agent around them. Inside one, that agent's options hold. */
export type GuardOptions = Omit<EnforceOptions, "selector">;

/** The same tools with the gate inside, so that no path to them goes round it. Hand out only these. */
export function guardTools<const Tools extends readonly { readonly name: string }[]>(
  policy: Policy,
  tools: Tools,
  options: GuardOptions = {},
): { -readonly [Index in keyof Tools]: Tools[Index] } {
  const guard = new Guard(policy, tools.map(unguarded(policy)), options);
  return guard.tools.map((inner) => {
    const guarded = withInvoke(inner, (input, config) => guard.invoke(inner, input, ensureConfig(config)));
    registerGuard(guarded, { policy, inner, store: options.store });
    return guarded;
  }) as never;
}

function unguarded(policy: Policy): (tool: unknown, index: number) => Tool {
  return (tool, index) => {
    if (!isTool(tool)) throw new TypeError(`guardTools takes LangChain tools, and item ${index} is not one.`);
    const guard = guardOf(tool);
    return guard?.policy === policy ? guard.inner : tool;
  };
}

class Guard {
  readonly tools: readonly Tool[];
  private readonly policy: Policy;
  private readonly options: GuardOptions;
  private readonly batches = new WeakMap<AIMessage, { signal: unknown; batch: Promise<Batch> }>();
  private alone: Enforcer | undefined;

  constructor(policy: Policy, tools: readonly Tool[], options: GuardOptions) {
    this.policy = policy;
    this.tools = tools;
    this.options = options;
  }

  async invoke(tool: Tool, input: unknown, config: RunnableConfig): Promise<unknown> {
    const call = isToolCall(input) ? { ...input, name: tool.name } : { name: tool.name, args: argsOf(input) };
    const refuse = (refusal: ToolMessage): ToolMessage => {
      // Code that passed bare arguments expects a bare result, and would take a refusal for one.
      if (call.id === undefined) throw new ToolFailure(refusal.text);
      return refusal;
    };
    const conversation = enclosingConversation(this.policy) ?? this.openAlone(config);
    if (!conversation) {
      return refuse(
        errorResult(
          call,
          `${tool.name} was not run: it is guarded, and this call is in no conversation. The application must call it ` +
            "from an agent with toolrailMiddleware, or pass `configurable: { thread_id }`.",
        ),
      );
    }
    const batch = await this.batchOf(call, conversation, config);
    const position = Math.max(0, batch.positionOf(call));
    if (!batch.isWaiting(position)) passOverAnswers(config);
    let ran = false;
    const result = await gateCall(
      {
        batch,
        position,
        call,
        tool: enclosing(tool, this.policy, batch.conversation),
        argsOf: (actual) => parseArgs(tool, actual.args),
      },
      async (gated) => {
        ran = true;
        return gated?.invoke(input, config);
      },
    );
    return !ran && ToolMessage.isInstance(result) ? refuse(result) : result;
  }

  private openAlone(config: RunnableConfig): Conversation | undefined {
    const id = threadOf(config);
    if (id === undefined) return undefined;
    this.alone ??= new Enforcer(this.policy, {
      ...this.options,
      tools: this.tools,
      lacks: ["turns", "answers", "selector"],
      host: "guardTools without toolrailMiddleware",
      fallbackStore: besideCheckpointStore(),
    });
    if (!this.options.store && this.alone.outlivesTurn.length > 0) {
      throw new SetupError(
        `Guarded tools can't write to a checkpoint, so they have nowhere to keep ${this.alone.outlivesTurn.join(", ")}. ` +
          "Add toolrailMiddleware to the agent, or pass guardTools a `store`, such as memoryStore().",
      );
    }
    return this.alone.open({ id, context: contextOf(config) });
  }

  /** The calls of one AI message are one step, so that none of them unlocks another. Any other call is a step alone. */
  private batchOf(call: ToolCall, conversation: Conversation, config: RunnableConfig): Promise<Batch> {
    const { state } = config as { state?: unknown };
    const messages = isRecord(state) && Array.isArray(state.messages) ? (state.messages as BaseMessage[]) : [];
    const { message, calls } = openCalls(messages);
    const guarded = calls.filter(({ name }) => this.tools.some((tool) => tool.name === name));
    if (!message || call.id === undefined || !guarded.some(({ id }) => id === call.id)) {
      return this.openBatch(conversation, [call], {});
    }
    const known = this.batches.get(message);
    if (known && known.signal === config.configurable?.__pregel_abort_signals) return known.batch;
    const batch = this.openBatch(conversation, guarded, { id: message.id, truncated: isTruncated(message) });
    this.batches.set(message, { signal: config.configurable?.__pregel_abort_signals, batch });
    return batch;
  }

  private async openBatch(
    conversation: Conversation,
    calls: readonly ToolCall[],
    options: { id?: string; truncated?: boolean },
  ): Promise<Batch> {
    const parsed = await Promise.all(
      calls.map(async ({ name, args }) => {
        const tool = this.tools.find((each) => each.name === name);
        return { tool: name, args: await parseArgs(tool, args) };
      }),
    );
    return new Batch(conversation, await conversation.step(parsed, { ...options, overlap: true }), calls);
  }
}
