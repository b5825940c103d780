export type { TurnOutcome } from "../loop/guarded-conversation.ts";
export { idempotencyKey } from "../loop/idempotency-key.ts";
export type { GuardOptions } from "../loop/options.ts";
export { TurnFailedError } from "../loop/turn-failed-error.ts";
export { type AiSdkConversation, guardConversation } from "./guard-conversation.ts";
