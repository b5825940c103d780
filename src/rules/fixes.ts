import type { Key } from "../expressions/keys.ts";
import { isGlob, type ToolSet } from "../expressions/tool-set.ts";
import type { Fix, MemoryView } from "./call.ts";

/** Calls of the first tool named: one for each key if the arguments that take a key are known, else a bare one. */
export function fixesFor(
  tools: ToolSet,
  names: readonly string[] | undefined,
  keys: readonly Key[],
  view: MemoryView,
): Fix[] {
  const tool = tools.list(view.tools).find((name) => !isGlob(name));
  if (tool === undefined) return [];
  const first = tools.namedCalls.get(tools.patterns[0] ?? "");
  const example = first?.tools.has(tool) ? first.example : undefined;
  if (!names || keys.length === 0) return [example ? { tool, args: { ...example } } : { tool }];
  return keys.map(({ parts }) => ({
    tool,
    args: { ...example, ...Object.fromEntries(names.map((name, index) => [name, parts[index]])) },
  }));
}
