export type { TurnOutcome } from "../loop/guarded-conversation.ts";
export { idempotencyKey } from "../loop/idempotency-key.ts";
export { TurnFailedError } from "../loop/turn-failed-error.ts";
export { type AgentsConversation, type GuardOptions, guardConversation } from "./guard-conversation.ts";
