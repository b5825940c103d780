import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { AIMessage } from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import { mergeConfigs, type RunnableConfig, RunnableLambda } from "@langchain/core/runnables";
import { getConfig } from "@langchain/langgraph";

/** When a run is streamed, LangChain leaves the reason for stopping off the message. A cut-off call would then run. */
class KeepStopReason extends BaseCallbackHandler {
  override name = "toolrail_stop_reason";
  override awaitHandlers = true;

  override handleLLMEnd({ generations }: LLMResult): void {
    for (const { message, generationInfo } of generations.flat() as Partial<ChatGeneration>[]) {
      const reason = generationInfo?.finish_reason ?? generationInfo?.finishReason;
      if (message && reason) message.response_metadata = { finish_reason: reason, ...message.response_metadata };
    }
  }
}

const keepStopReason = new KeepStopReason();

/** Runs model calls so that their reason for stopping is known. With `hold`, their tokens stay out of the stream. */
export async function watchModel<T>(hold: boolean, work: () => Promise<T>): Promise<T> {
  // The node's own config is changed, not the model: a node passes it on, and it overrides what is bound to ChatOpenAI.
  const config: RunnableConfig | undefined = getConfig();
  if (!config) return work();
  const { tags, callbacks } = config;
  if (hold) config.tags = [...(tags ?? []), "nostream"];
  // Only a handler can turn streaming on.
  if (handlersOf(config).length > 0) {
    config.callbacks = mergeConfigs({ callbacks }, { callbacks: [keepStopReason] }).callbacks;
  }
  try {
    return await work();
  } finally {
    Object.assign(config, { tags, callbacks });
  }
}

/**
 * Sends an accepted message to `streamEvents` v3, which misses one that a node returns inside a Command. It does emit
 * the output of any run named after the node, unless it has streamed that message already.
 */
export async function release(message: AIMessage): Promise<void> {
  const config: RunnableConfig | undefined = getConfig();
  if (!config || !handlersOf(config).some((handler) => "lc_prefer_chat_model_stream_events" in handler)) return;
  await RunnableLambda.from(() => message).invoke({}, { runName: String(config.metadata?.langgraph_node) });
}

function handlersOf({ callbacks }: RunnableConfig): readonly object[] {
  return (Array.isArray(callbacks) ? callbacks : callbacks?.handlers) ?? [];
}
