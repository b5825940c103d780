import type { Tool } from "ai";

// All that toolrail relies on in the AI SDK and that the SDK does not document.

export { resolveLanguageModel } from "ai/internal";

const TOOL_SEARCH = Symbol.for("vercel.ai.toolSearch");

/** The SDK replaces this tool's `execute`. Were the mark renamed, its calls would still be judged, and unlock nothing. */
export function isToolSearch(tool: Tool | undefined): boolean {
  return Object(tool)[TOOL_SEARCH] === true;
}

/** What a ToolLoopAgent was made with. Nothing for any other agent. */
export function settingsOf(agent: unknown): object | undefined {
  return Object(agent).settings;
}
