export type { ApprovalAnswer } from "../../runtime/calls.ts";
export { type ApprovalRequest, answerApprovals } from "./approvals.ts";
export { type GuardToolsOptions, guardTools } from "./guard-tools.ts";
export { toolrailMiddleware } from "./middleware.ts";
export type { ToolrailOptions } from "./options.ts";
export { readOutcome, readThoughts, type Summary as ToolrailSummary, type TurnOutcome } from "./outcome.ts";
export { thinkTool } from "./think-tool.ts";
