export { TurnFailedError } from "../../errors.ts";
export type { TurnOutcome } from "../../runtime/guarded-conversation.ts";
export { guardAgent, idempotencyKey, readOutcome, readThoughts } from "./guard-agent.ts";
export type { GuardAgentOptions } from "./options.ts";
