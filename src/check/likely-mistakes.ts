import { hasPrecedence } from "../rules/rule.ts";
import { counted, listed } from "../rules/words.ts";
import type { Source } from "./constraint.ts";
import { requiredSource, type Subject } from "./policy-constraints.ts";
import type { CheckFinding } from "./report.ts";
import { alwaysCovered, among, isPlainCount, limitSource, without } from "./rule-constraints.ts";

/** A tool that each turn requires, under a limit that no new turn refills. It is sound for a one-turn agent. */
export function findQuotasThatRunOut({ policy, tools, rules }: Subject): CheckFinding[] {
  return policy.finish.requires.flatMap((patterns, index) => {
    const required = among(tools, patterns);
    return rules.flatMap((rule): CheckFinding[] => {
      const { quota } = rule.demands;
      if (!quota || !isPlainCount(quota) || quota.scope === "turn" || quota.max < 1) return [];
      if (required.size === 0 || without(required, alwaysCovered(rule, tools)).size > 0) return [];
      const sources: Source[] = [requiredSource(required, index), limitSource(rule, quota)];
      return [
        {
          code: "runs-out",
          message: `At most ${counted(Math.floor(quota.max), "turn")} can finish. If the limit is for each turn, add \`scope: turn\`.`,
          tools: [...required],
          ...policy.locate(["rules", rule.id], true),
          chain: sources.map(({ id, path, says }) => ({
            rule: id,
            message: says([...required]),
            ...policy.locate(path, true),
          })),
        },
      ];
    });
  });
}

/** Tools that no group leads to. They are offered only in a turn whose selector fails. */
export function findToolsNeverPicked({ policy, tools: names }: Subject): CheckFinding[] {
  const { calls, select, finish, think, rules } = policy;
  const tools = names.filter((name) => !calls.has(name));
  if (!select || select.groups.size === 0) return [];
  const roots = [
    ...[...select.groups.values()].map((group) => group.tools),
    ...rules.filter(hasPrecedence).map((rule) => rule.tools),
    ...finish.requires,
    select.always,
    finish.terminal,
  ];
  const offered = new Set([...roots.flatMap((set) => set?.list(tools) ?? []), ...(think ? [think.tool] : [])]);
  for (const tool of offered) {
    for (const { companions } of rules.filter((rule) => rule.tools.has(tool))) {
      for (const companion of companions.flatMap((set) => set.list(tools))) offered.add(companion);
    }
  }
  const left = tools.filter((tool) => !offered.has(tool));
  if (left.length === 0) return [];
  const message = `No pick offers ${listed(left, "or")}. Add ${left.length > 1 ? "them" : "it"} to a group, or to \`always\`.`;
  return [{ code: "never-picked", message, tools: left, ...policy.locate(["select"], true), chain: [] }];
}
