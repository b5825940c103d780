import type { LanguageModel } from "../../node_modules/ai/dist/index.js";
import { ANSWER, type Script } from "./script.ts";

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

/** A model in the AI SDK's form. The SDK's own mock would keep every request. */
export function instantModel(script: Script): Extract<LanguageModel, { specificationVersion: "v4" }> {
  return {
    specificationVersion: "v4",
    provider: "instant",
    modelId: "instant",
    supportedUrls: {},
    async doGenerate() {
      const next = script.next();
      return {
        content: [
          next
            ? { type: "tool-call", toolCallId: next.id, toolName: next.tool, input: JSON.stringify(next.args) }
            : { type: "text", text: ANSWER },
        ],
        finishReason: { unified: next ? "tool-calls" : "stop", raw: undefined },
        usage,
        warnings: [],
      };
    },
    doStream: () => Promise.reject(new Error("The benchmark does not stream.")),
  };
}
