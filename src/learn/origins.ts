import { type Candidate, idOf, MAX_RISK } from "./candidate.ts";
import type { ToolUse } from "./survey.ts";

/** "This id is never made up": for each key, in all the tools that take it, or else in each tool where that holds. */
export function origins(tools: ReadonlyMap<string, ToolUse>): Candidate[] {
  const takers = new Map<string, string[]>();
  for (const [tool, { keys, successes }] of tools)
    for (const key of successes > 0 ? keys.keys() : []) takers.set(key, [...(takers.get(key) ?? []), tool]);
  return [...takers].flatMap(([key, names]) => {
    const all: Candidate = {
      id: idOf(key, "from user"),
      purpose: `origin ${key}`,
      about: `The ${key} was one that the user had written.`,
      tools: names.sort(),
      written: { origin: { args: key, from: "user" } },
      maxRisk: MAX_RISK.final,
    };
    const each = names.map((tool) => ({
      ...all,
      id: idOf(tool, key, "from user"),
      purpose: `${all.purpose} ${tool}`,
      tools: [tool],
      unless: all.purpose,
    }));
    return names.length === 1 ? [all] : [all, ...each];
  });
}
