import type { BaseChatModel } from "@langchain/core/language_models/chat_models";

export interface Sampling {
  readonly temperature?: number;
  readonly maxTokens?: number;
}

/** `anthropic:NAME` is an Anthropic model. Any other name goes to OpenAI, or to a server that speaks its API. */
export async function liveModel(name: string, baseUrl?: string, sampling: Sampling = {}): Promise<BaseChatModel> {
  if (name.startsWith("anthropic:")) {
    const { ChatAnthropic } = await import("@langchain/anthropic");
    const model = name.slice("anthropic:".length);
    return new ChatAnthropic({
      ...sampling,
      model,
      anthropicApiUrl: baseUrl,
      apiKey: key("ANTHROPIC_API_KEY", baseUrl),
      maxRetries: 2,
    });
  }
  const { ChatOpenAI } = await import("@langchain/openai");
  const model = name.replace(/^openai:/, "");
  return new ChatOpenAI({
    ...sampling,
    model,
    configuration: { baseURL: baseUrl },
    apiKey: key("OPENAI_API_KEY", baseUrl),
    maxRetries: 2,
  });
}

function key(variable: string, baseUrl?: string): string {
  // The SDKs insist on a key, which a local server ignores.
  const value = process.env[variable] || (baseUrl && "none");
  if (!value) throw new Error(`Set ${variable}, or give --base-url for a server that needs no key.`);
  return value;
}
