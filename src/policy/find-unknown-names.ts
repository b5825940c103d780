import { suggest } from "../documents/nearest.ts";
import type { Path, Problem } from "../documents/problems.ts";
import { isGlob, matchesGlob, type ToolSet } from "../expressions/tool-set.ts";
import type { Mention } from "../rules/mention.ts";
import { listed } from "../rules/words.ts";
import type { ToolInfo } from "./describe-tools.ts";
import { compiled, type Policy } from "./policy.ts";

/** Tools and arguments that a policy names and the agent lacks. With `partial`, the agent may have more tools. */
export function findUnknownNames(policy: Policy, tools: readonly ToolInfo[], partial = false): Problem[] {
  const { calls, mentions, think, locate } = compiled(policy);
  const names = tools.map((tool) => tool.name).filter((name) => name !== think?.tool);
  const byName = new Map(tools.map((tool) => [tool.name, tool.args]));
  if (think) byName.set(think.tool, think.fields);
  const problems = new Map<string, Problem>();
  const report = (path: Path, message: string, index?: number): void => {
    const place = locate(index === undefined ? path : [...path, index]);
    problems.set(`${path.slice(0, 2).join()} ${message}`, { ...place, path, message });
  };

  const checkTools = (path: Path, { patterns }: ToolSet): void => {
    for (const [index, pattern] of patterns.entries()) {
      if (!isGlob(pattern)) {
        if (byName.has(pattern) || calls.has(pattern)) continue;
        const hint = suggest(pattern, [...byName.keys(), ...(path[0] === "calls" ? [] : calls.keys())]);
        report(path, `The agent has no tool "${pattern}". ${hint}`, index);
      } else if (pattern !== "*" && !names.some((name) => matchesGlob(pattern, name))) {
        report(path, `"${pattern}" matches no tool. ${suggest(pattern.replaceAll("*", ""), names)}`, index);
      }
    }
  };
  // An argument that only some of a set's tools take is sound: for the others the key is missing, which refuses.
  const checkArgument = (path: Path, argument: string, owners: ToolSet | undefined): void => {
    const members = owners?.list(names) ?? [];
    const lists = members.map((name) => byName.get(name));
    if (lists.length === 0 || lists.some((args) => !args || args.includes(argument))) return;
    if (partial && owners?.toolPatterns.some(isGlob)) return;
    const known = [...new Set(lists.flatMap((args) => args ?? []))];
    report(
      path,
      `${listed(members, "and")} ${members.length > 1 ? "have" : "has"} no argument "${argument}". ${suggest(argument, known)}`,
    );
  };

  for (const name of names.filter((tool) => calls.has(tool)))
    report(["calls", name], `The agent has a tool "${name}". Give this call another name.`);
  for (const mention of mentions) {
    if (mention.tools && !partial) checkTools(mention.path, mention.tools);
    for (const [argument, owners] of argumentsIn(mention)) checkArgument(mention.path, argument, owners);
  }
  return [...problems.values()];
}

function* argumentsIn({ argumentNames, expression, of, priorOf }: Mention): Generator<[string, ToolSet | undefined]> {
  for (const name of argumentNames ?? []) yield [name, of];
  for (const [root, second, third] of expression?.paths ?? []) {
    if (root === "args" && second !== undefined) yield [second, of];
    if (root === "prior" && second === "args" && third !== undefined) yield [third, priorOf];
  }
}
