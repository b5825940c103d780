// The search takes each named call that has a `when` for a tool of its own, and the real tool for its other calls.

import { isGlob, type ToolSet } from "../expressions/tool-set.ts";
import type { CompiledPolicy } from "../policy/policy.ts";
import type { Constraint } from "./constraint.ts";
import type { CheckFinding } from "./report.ts";

/** The named calls that count as tools. One whose tool the agent lacks is reported as that. */
export function callsAsTools({ calls, mentions }: CompiledPolicy, tools: readonly string[]): string[] {
  const used = new Set(mentions.flatMap((mention) => mention.tools?.calls ?? []));
  return [...calls.values()]
    .filter((call) => call.when && used.has(call) && tools.some((tool) => call.tools.has(tool)))
    .map(({ name }) => name);
}

/** Whether a set means every call of a tool, or of a named call. */
export function hasAll(set: ToolSet, name: string): boolean {
  const call = set.namedCalls.get(name);
  if (call) return set.calls.includes(call) || call.tools.patterns.every((pattern) => hasAll(set, pattern));
  return set.hasOutright(name) || set.calls.some(({ tools, when }) => !when && tools.has(name));
}

/** The tools and named calls that a set means whole: those that it names first. */
export function membersOf(set: ToolSet | undefined, tools: readonly string[]): readonly string[] {
  if (!set || set.namedCalls.size === 0) return set?.list(tools) ?? [];
  const named = set.patterns.filter((pattern) => set.namedCalls.get(pattern)?.when);
  return [...new Set([...named, ...set.list(tools), ...tools])].filter((name) => hasAll(set, name));
}

/** What `tool` is in an expression about such a call, if that is certain. */
export function realTool({ namedCalls }: ToolSet, name: string): string | undefined {
  const [only, ...others] = namedCalls.get(name)?.tools.patterns ?? [name];
  return only === undefined || isGlob(only) || others.length > 0 ? undefined : only;
}

/**
 * One real call may be several of these at once, which the search plays as a batch. So a named call must not shut out
 * a call that could be the very same one.
 */
export function allowingOverlap(
  constraint: Constraint,
  { calls }: CompiledPolicy,
  tools: readonly string[],
): Constraint {
  if (calls.size === 0 || constraint.harmers.size === 0) return constraint;
  const realTools = (name: string): readonly string[] => calls.get(name)?.tools.list(tools) ?? [name];
  const overlaps = (name: string): boolean =>
    [...constraint.guards].some(
      (other) => other !== name && realTools(other).some((tool) => calls.get(name)?.tools.has(tool)),
    );
  return {
    ...constraint,
    harmers: new Set([...constraint.harmers].filter((name) => !calls.has(name) || !overlaps(name))),
  };
}

export function findUnusedCalls({ calls, mentions, locate }: CompiledPolicy): CheckFinding[] {
  return [...calls.values()]
    .filter((call) => !mentions.some(({ tools }) => tools?.calls.includes(call)))
    .map(({ name }) => ({
      code: "unused-name",
      message: `Nothing uses the named call "${name}". A glob does not match it.`,
      tools: [],
      ...locate(["calls", name], true),
      chain: [],
    }));
}
