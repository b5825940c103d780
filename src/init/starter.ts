import { subjectsOf } from "../check/tool-effect.ts";
import { toolPattern } from "../rules/schemas.ts";
import { type Pairing, pairTools, thingsNamedBy } from "./pair-tools.ts";
import type { ToolProfile } from "./tool-profile.ts";

export interface StarterRule extends Pairing {
  readonly id: string;
}

/** What a first policy for these tools says. */
export interface Starter {
  readonly tools: readonly ToolProfile[];
  readonly rules: readonly StarterRule[];
  /** Tools that may write, and that no lookup fits. */
  readonly unpaired: readonly (ToolProfile & { readonly id: string })[];
}

export function planStarter(profiles: readonly ToolProfile[]): Starter {
  // A policy would read any other name as a glob, or refuse it.
  const tools = profiles.filter(({ name }) => toolPattern.safeParse(name).data === name && !name.includes("*"));
  const counts = new Map<string, number>();
  const idOf = (words: readonly string[]): string => {
    const id = words.join("-").replace(/[^\w-]/g, "");
    counts.set(id, (counts.get(id) ?? 0) + 1);
    return counts.get(id) === 1 ? id : `${id}--${counts.get(id)}`;
  };
  const rules = pairTools(tools)
    .sort((a, b) => Number(a.isGuess) - Number(b.isGuess))
    .map((pairing) => ({ ...pairing, id: idOf(["look-up", subjectOf(pairing), "first"]) }));
  const paired = new Set(rules.flatMap(({ writes }) => writes));
  const unpaired = tools
    .filter(({ name, effect }) => effect !== "read" && !paired.has(name))
    .map((tool) => ({ ...tool, id: idOf(["ask-before", tool.name.replaceAll("_", "-")]) }));
  return { tools, rules, unpaired };
}

function subjectOf({ key, lookups, writes }: Pairing): string {
  const shown = subjectsOf(lookups[0] ?? "");
  const shared = subjectsOf(writes[0] ?? "").findLast((subject) => shown.includes(subject));
  return key.flatMap((argument) => thingsNamedBy(argument) ?? []).at(-1) ?? shared ?? "it";
}
