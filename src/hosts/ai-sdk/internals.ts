import type { Tool } from "ai";
// A namespace, so that an SDK that lacks a name still loads, and gets the message about its version.
import * as internal from "ai/internal";

// All that toolrail relies on in the AI SDK and that the SDK does not document.

export const resolveLanguageModel: typeof internal.resolveLanguageModel = (model) =>
  internal.resolveLanguageModel(model);

const TOOL_SEARCH = Symbol.for("vercel.ai.toolSearch");

/** The SDK replaces this tool's `execute`. Were the mark renamed, its calls would still be judged, and unlock nothing. */
export function isToolSearch(tool: Tool | undefined): boolean {
  return Object(tool)[TOOL_SEARCH] === true;
}

/** What a ToolLoopAgent was made with. Nothing for any other agent. */
export function settingsOf(agent: unknown): object | undefined {
  return Object(agent).settings;
}
