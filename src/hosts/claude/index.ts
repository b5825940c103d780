export { type ClaudeAgentConversation, guardConversation, type Hooks } from "./guard-conversation.ts";
export type { HookOptions } from "./hook-guard.ts";
