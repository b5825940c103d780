export { TurnFailedError } from "../../errors.ts";
export type { ApprovalAnswer } from "../../runtime/calls.ts";
export { type ApprovalRequest, answerApprovals } from "../langchain/approvals.ts";
export type { TurnOutcome } from "../langchain/outcome.ts";
export {
  type Field as ToolrailField,
  type FieldWrite as ToolrailWrite,
  ToolrailAnnotation,
  ToolrailValue,
} from "./field.ts";
export type { AgentState as ToolrailState, AgentUpdate as ToolrailUpdate } from "./graph-agent.ts";
export { readOutcome, readThoughts } from "./read-field.ts";
export { type ReportNode, type ReportNodeOptions, reportNode } from "./report-node.ts";
export { stopOnSignal } from "./stop-on-signal.ts";
export { type ToolrailNodes, type ToolrailNodesOptions, toolrailNodes } from "./toolrail-nodes.ts";
