export { type ApprovalAnswer, type ApprovalRequest, answerApprovals } from "./approvals.ts";
export { type GuardOptions, guardTools } from "./guard-tools.ts";
export { toolrailMiddleware } from "./middleware.ts";
export type { ToolrailOptions } from "./options.ts";
export { readOutcome, readThoughts, type TurnOutcome } from "./outcome.ts";
export { thinkTool } from "./think-tool.ts";
