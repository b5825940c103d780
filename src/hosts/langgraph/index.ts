export { type ApprovalAnswer, type ApprovalRequest, answerApprovals } from "../langchain/approvals.ts";
export type { TurnOutcome } from "../langchain/outcome.ts";
export { ToolrailAnnotation, ToolrailValue } from "./field.ts";
export { readOutcome, readThoughts } from "./read-field.ts";
export { type ReportNodeOptions, reportNode } from "./report-node.ts";
export { stopOnSignal } from "./stop-on-signal.ts";
export { type ToolrailNodes, type ToolrailNodesOptions, toolrailNodes } from "./toolrail-nodes.ts";
