import { describeTools, type ToolInfo } from "../policy/describe-tools.ts";
import type { Policy } from "../policy/policy.ts";

const guardedTools = new WeakMap<Policy, Map<string, ToolInfo>>();

/** A tool that `guardTools` has put under a policy is no misspelling, whichever agent of a team has it. */
export function noteTeamTools(policy: Policy, tools: unknown): void {
  const known = guardedTools.get(policy) ?? new Map<string, ToolInfo>();
  for (const { name, args, annotations } of describeTools(tools)) known.set(name, { name, args, annotations });
  guardedTools.set(policy, known);
}

/** The agent's tools, and the others that the policy may name. */
export function withTeamTools(policy: Policy, own: readonly ToolInfo[], others: unknown = []): readonly ToolInfo[] {
  const added = [...(guardedTools.get(policy)?.values() ?? []), ...describeTools(others)];
  return added.length === 0 ? own : [...new Map([...added, ...own].map((tool) => [tool.name, tool])).values()];
}
