export { TurnFailedError } from "../../errors.ts";
export type { GuardOptions } from "../../runtime/guard-options.ts";
export type { TurnOutcome } from "../../runtime/guarded-conversation.ts";
export { idempotencyKey } from "../../runtime/idempotency-key.ts";
export { type AiSdkConversation, guardConversation } from "./guard-conversation.ts";
