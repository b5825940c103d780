import type { generateText, ToolSet } from "ai";

/** What `generateText`, `streamText` and an agent's call have in common. */
export type Settings = Parameters<typeof generateText<ToolSet>>[0];
