import { isGlob } from "../expressions/tool-set.ts";
import type { ToolInfo } from "../policy/describe-tools.ts";
import { requiredArguments } from "../policy/tool-schema.ts";
import { listed } from "../rules/words.ts";
import type { Subject } from "./policy-constraints.ts";
import type { CheckFinding } from "./report.ts";

/** Prerequisites that toolrail has all the arguments for, and would look up itself if they were `readOnly`. */
export function findUnmended({ policy, tools, rules }: Subject, infos: readonly ToolInfo[]): CheckFinding[] {
  const rulesByLookup = new Map<string, string[]>();
  for (const { id, demands, facts, prerequisites, tools: covered } of rules) {
    const { prerequisite } = demands;
    const needed = [
      ...(prerequisite ? [{ lookups: prerequisite.tool, lookupArgs: prerequisite.same.prior.argumentNames }] : []),
      ...facts.filter(({ lookups }) => lookups && prerequisites.includes(lookups)),
    ];
    for (const { lookups, lookupArgs: given = [] } of needed) {
      const lookup = lookups?.list(tools).find((name) => !isGlob(name));
      if (lookup === undefined || lookup === policy.think?.tool || policy.readOnly?.has(lookup)) continue;
      if (covered.has(lookup) || !lookups?.hasOutright(lookup)) continue;
      const required = requiredArguments(infos.find(({ name }) => name === lookup)?.schema);
      if (required.every((name) => given.includes(name)))
        rulesByLookup.set(lookup, [...new Set([...(rulesByLookup.get(lookup) ?? []), id])]);
    }
  }
  return [...rulesByLookup].map(([lookup, ids]) => ({
    code: "could-mend",
    message: `If ${lookup} changes nothing, list it in \`readOnly\`. toolrail then calls it for a model that skips it (${listed(ids, "and")}).`,
    tools: [lookup],
    ...policy.locate(["rules", ids[0] as string], true),
    chain: [],
  }));
}
