import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { Policy } from "toolrail";
import type { ToolrailOptions } from "toolrail/langchain";

/** What every example agent is built from. */
export interface Setup {
  model: BaseChatModel;
  /** Leave it out to see the agent unguarded. */
  policy?: Policy;
  options?: ToolrailOptions;
  /** Replaces the example's own. */
  systemPrompt?: string;
}
