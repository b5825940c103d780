export { TurnFailedError } from "../../errors.ts";
export type { TurnOutcome } from "../../runtime/guarded-conversation.ts";
export { idempotencyKey } from "../../runtime/idempotency-key.ts";
export type { GuardOptions } from "../../runtime/options.ts";
export { showFailedTurns } from "./chat-ui.ts";
export { type AiSdkConversation, type AiSdkOptions, guardConversation } from "./guard-conversation.ts";
export { guardTools } from "./guard-tools.ts";
