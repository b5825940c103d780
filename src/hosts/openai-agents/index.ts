export { TurnFailedError } from "../../errors.ts";
export type { TurnOutcome } from "../../runtime/guarded-conversation.ts";
export { idempotencyKey } from "../../runtime/idempotency-key.ts";
export { type AgentsConversation, type GuardOptions, guardConversation } from "./guard-conversation.ts";
