import type { ToolSet } from "../expressions/tool-set.ts";
import type { EndedCall, MemoryView } from "./call.ts";
import { type Memory, table } from "./memory.ts";

/** The tools whose last call did not count only because its result looked like an error. */
const doubted = table<readonly string[]>("doubted", "permits");
const MAX_DOUBTED = 16;

export function noteDoubt({ call: { tool }, error }: EndedCall, memory: Memory): void {
  const tools = memory.get(doubted, "");
  if ((tools?.includes(tool) ?? false) === (error === "apparent")) return;
  const next = error === "apparent" ? [...(tools ?? []), tool] : (tools ?? []).filter((other) => other !== tool);
  memory.set(doubted, "", next.length > 0 ? next.slice(-MAX_DOUBTED) : undefined);
}

/** A sentence to add to a refusal that asks for a success of these tools, or none. */
export function doubtAbout(tools: ToolSet, { memory }: MemoryView): string {
  const tool = memory.get(doubted, "")?.findLast((name) => tools.has(name));
  return tool === undefined ? "" : ` ${lookedLikeError(tool)}`;
}

export function lookedLikeError(tool: string): string {
  return `The last result of ${tool} looked like an error, so it does not count.`;
}
