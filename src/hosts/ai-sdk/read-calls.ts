import { asSchema } from "ai";
import { asArgs, type ModelCall } from "../../runtime/batch.ts";
import type { RawCall, Settings, StreamPart } from "./types.ts";

export function isOwnCall(part: { readonly type: string }): part is RawCall {
  return part.type === "tool-call" && !(part as RawCall).providerExecuted;
}

/** The SDK keeps approvals by call id, so two calls of one response must not share one. */
export function withUniqueIds<Part extends Pick<StreamPart, "type"> | { type: "text" | "reasoning" }>(
  parts: Part[],
): Part[] {
  const used = new Set<string>();
  return parts.map((part) => {
    if (!isOwnCall(part)) return part;
    let toolCallId = part.toolCallId;
    while (used.has(toolCallId)) toolCallId += "x";
    used.add(toolCallId);
    return { ...part, toolCallId };
  });
}

/**
 * A call as its tool will get it. The SDK parses and approves one call at a time, and a batch is judged whole.
 * Should its own parse give anything else, the gate judges that again.
 */
export async function readCall({ toolCallId, toolName, input }: RawCall, settings: Settings): Promise<ModelCall> {
  const call = { id: toolCallId, tool: toolName };
  let written: unknown;
  try {
    written = input.trim() === "" ? {} : JSON.parse(input);
  } catch {
    return { ...call, args: {}, malformed: true };
  }
  return { ...call, args: asArgs(await parsed(toolName, written, settings).catch(() => written)), malformed: false };
}

async function parsed(
  name: string,
  written: unknown,
  { tools, experimental_refineToolInput }: Settings,
): Promise<unknown> {
  if (!tools || !Object.hasOwn(tools, name)) return written;
  const result = await asSchema(tools[name]?.inputSchema).validate?.(written);
  if (result && !result.success) return written;
  const value = result ? result.value : written;
  const refine = experimental_refineToolInput?.[name];
  return refine ? refine(value as never) : value;
}
