import { withLimitedDepthInText } from "../../nesting.ts";
import type { AgentRun } from "../../runtime/agent-run.ts";
import { asArgs, type ModelCall } from "../../runtime/batch.ts";
import type { RawCall, StepTools, StreamPart } from "./types.ts";

export function isOwnCall(part: { readonly type: string }): part is RawCall {
  return part.type === "tool-call" && !(part as RawCall).providerExecuted;
}

/** The SDK keeps approvals by call id, so two calls of one response must not share one. Nor can it take very deep input. */
export function withUniqueIds<Part extends Pick<StreamPart, "type"> | { type: "text" | "reasoning" }>(
  parts: Part[],
): Part[] {
  const used = new Set<string>();
  return parts.map((part) => {
    if (!isOwnCall(part)) return part;
    let toolCallId = part.toolCallId;
    while (used.has(toolCallId)) toolCallId += "x";
    used.add(toolCallId);
    return { ...part, toolCallId, input: withLimitedDepthInText(part.input) };
  });
}

/**
 * A call as its tool will get it. A framework parses and approves one call at a time, and a batch is judged whole.
 * Should its own parse give anything else, the gate judges that again.
 */
export async function readCall({ toolCallId, toolName, input }: RawCall, tools: StepTools): Promise<ModelCall> {
  const call = { id: toolCallId, tool: toolName };
  let written: unknown;
  try {
    written = input.trim() === "" ? {} : JSON.parse(input);
  } catch {
    return { ...call, args: {}, malformed: true };
  }
  return { ...call, args: asArgs(await tools.parse(toolName, written).catch(() => written)), malformed: false };
}

/** Names the step on each call that waits. The name comes back with the answer, and providers ignore it. */
export function markWaiting<Part extends { readonly type: string }>({ batch }: AgentRun, parts: Part[]): Part[] {
  return parts.map((part) =>
    isOwnCall(part) && batch.verdict(part.toolCallId).verdict === "ask"
      ? { ...part, providerMetadata: { ...part.providerMetadata, toolrail: { step: batch.step?.id } } }
      : part,
  );
}
