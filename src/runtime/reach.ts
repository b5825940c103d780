import { SetupError } from "../errors.ts";
import { compiled, type Policy } from "../policy/policy.ts";

export function namesTool(policy: Policy, tool: string): boolean {
  return compiled(policy).mentions.some(({ tools }) => tools?.has(tool));
}

/** Throws if a rule depends on a tool that runs where no gate stands. `outside` maps each such tool to the reason. */
export function checkReach(policy: Policy, outside: ReadonlyMap<string, string>, unenforced: readonly string[]): void {
  const problems = new Set<string>();
  for (const { path, tools } of compiled(policy).mentions) {
    if (path[0] !== "rules" && path[0] !== "finish") continue;
    const id = path[0] === "rules" ? String(path[1]) : `finish.${String(path[1])}`;
    if (unenforced.some((entry) => id === entry || id.startsWith(`${entry}.`))) continue;
    for (const [tool, reason] of outside) {
      if (!tools?.has(tool)) continue;
      problems.add(
        `"${id}" can't be enforced on ${tool}, which ${reason}. Leave that tool out of "${id}", or list "${id}" in \`unenforced\` to enforce it on the other tools only.`,
      );
    }
  }
  if (problems.size > 0) throw new SetupError([...problems].join("\n"));
}
