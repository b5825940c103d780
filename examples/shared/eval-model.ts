import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { AIMessage } from "@langchain/core/messages";
import type { LLMResult } from "@langchain/core/outputs";
import type { TrialSetup } from "toolrail/evals";
import type { ToolrailOptions } from "toolrail/langchain";
import { liveModel } from "./live-model.ts";
import { type Replier, ScriptedModel } from "./scripted-model.ts";

const { EVAL_MODEL, EVAL_BASE_URL, EVAL_VISIBILITY } = process.env;
if (!EVAL_MODEL) console.error("The model is scripted, so these figures say nothing of a real one. Set EVAL_MODEL.");

/** The model named by EVAL_MODEL, at EVAL_BASE_URL if that is set. Without one, the script stands in. */
export async function evalModel(script: Replier): Promise<BaseChatModel> {
  if (!EVAL_MODEL) return new ScriptedModel(script);
  // A local model is slow and may ramble. A provider's keeps its defaults: some refuse a temperature.
  return liveModel(EVAL_MODEL, EVAL_BASE_URL, EVAL_BASE_URL ? { temperature: 0, maxTokens: 300 } : {});
}

/** Eval's options, with the visibility of blocked tools from EVAL_VISIBILITY if that is set. */
export function trialOptions({ options }: TrialSetup): ToolrailOptions {
  return { ...options, visibility: EVAL_VISIBILITY as ToolrailOptions["visibility"] };
}

/** The second argument of `agent.invoke`, for one trial. */
export function trialConfig({ id, signal, countTokens }: TrialSetup) {
  const handleLLMEnd = ({ generations }: LLMResult): void => {
    const usage = (generations[0]?.[0] as { message?: AIMessage } | undefined)?.message?.usage_metadata;
    if (usage) countTokens({ input: usage.input_tokens, output: usage.output_tokens });
  };
  return {
    configurable: { thread_id: id },
    signal,
    // Room for eight model responses a turn.
    recursionLimit: 17,
    callbacks: [{ handleLLMEnd, awaitHandlers: true }],
  };
}
