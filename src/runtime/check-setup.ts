import { suggest } from "../documents/nearest.ts";
import { formatProblem } from "../documents/problems.ts";
import { SetupError } from "../errors.ts";
import type { ToolInfo } from "../policy/describe-tools.ts";
import { findUnknownNames } from "../policy/find-unknown-names.ts";
import { compiled, type Policy } from "../policy/policy.ts";
import type { Fact } from "../rules/facts/fact.ts";
import { mayReadFact } from "../rules/mention.ts";
import type { Need } from "../rules/watchers.ts";
import { listed } from "../rules/words.ts";
import type { HostOptions } from "./options.ts";

const MISSING: Record<Need, string> = {
  context: "context",
  clock: "a clock",
  turns: "to see where turns begin",
  answers: "to see the model's answers",
  approval: "a person to ask",
  selector: "a selector",
  messages: "to see the user's messages",
  loaders: "a function in `facts`, which a command takes from the module in --facts",
  annotations: "the tools' annotations",
  thoughts: "a think tool (name an MCP server's in `think.tool`)",
};

/** Throws unless every rule can be enforced or is listed in `unenforced`. Returns the ids of those left out. */
export function checkSetup(
  policy: Policy,
  tools: readonly ToolInfo[] | undefined,
  options: HostOptions,
  teamTools = tools,
): string[] {
  const { rules, parts, select } = compiled(policy);
  const { host = "This host", lacks = [], unenforced = [], mode = "enforce" } = options;
  const problems = teamTools ? findUnknownNames(policy, teamTools, options.partialTools).map(formatProblem) : [];
  if (options.hasSubagents && problems.some((problem) => problem.includes("has no tool")))
    problems.push("If a tool is a subagent's, list it in `otherTools`.");
  if (mode !== "enforce" && mode !== "warn")
    problems.push(`\`mode\` is "enforce" or "warn", not ${JSON.stringify(mode)}.`);
  if (options.store && typeof options.store.transact !== "function")
    problems.push("`store` is not a store. Call the function that makes one, and await it if it returns a promise.");

  const ids = parts.map((part) => part.id);
  for (const entry of unenforced) {
    if (ids.some((id) => isListed(id, [entry]))) continue;
    problems.push(`\`unenforced\` lists "${entry}", which is not in the policy. ${suggest(entry, ids)}`);
  }
  const skipped: string[] = [];
  for (const { id, needs } of parts) {
    const missing = needs.filter((need) => lacks.includes(need));
    const lacksSelector = id === "select" && select && !options.selector && !options.hostSelects;
    if (missing.length === 0 && !lacksSelector) continue;
    if (isListed(id, unenforced)) skipped.push(id);
    else if (missing.length === 0)
      problems.push(
        'The policy has `select`. Pass a `selector`, or list "select" in `unenforced` to offer every tool.',
      );
    else {
      const what = listed(
        missing.map((need) => MISSING[need]),
        "and",
      );
      problems.push(
        `${host} can't enforce "${id}", which needs ${what}. Remove it, or list it in \`unenforced\` to go on without it.`,
      );
    }
  }
  for (const rule of rules) {
    if (!rule.isShared || options.store || skipped.includes(rule.id)) continue;
    problems.push(
      `"${rule.id}" counts across conversations, so it needs a \`store\`: one from toolrail/sqlite or toolrail/postgres, or memoryStore() for a single process.`,
    );
  }
  problems.push(...checkLoaders(policy, options, skipped));
  const think = policy.thinkTool?.name;
  if (options.addsThinkTool && tools?.some(({ name }) => name === think)) {
    problems.push(
      `The policy adds a tool named "${think}", and the agent has one of its own. Remove that one and word the policy's with \`think.description\`, or name the policy's otherwise with \`think.tool\`.`,
    );
  }
  if (mode !== "warn") problems.push(...findOutOfReach(policy, options));
  if (problems.length > 0) throw new SetupError(problems.join("\n"));
  return skipped;
}

/** A loaded fact needs its function, unless no part that is enforced reads it. */
function checkLoaders(policy: Policy, { facts: loaders = {} }: HostOptions, skipped: readonly string[]): string[] {
  const { facts, rules, finish } = compiled(policy);
  const loaded = [...facts.values()].filter(({ needs }) => needs.includes("loaders"));
  const names = loaded.map(({ name }) => name);
  const isRead = (fact: Fact): boolean =>
    rules.some((rule) => rule.facts.includes(fact) && !skipped.includes(rule.id)) ||
    (mayReadFact({ expression: finish.check }, fact.name) && !skipped.includes("finish.check"));
  return [
    ...Object.keys(loaders)
      .filter((name) => !names.includes(name))
      .map(
        (name) =>
          `\`facts\` has "${name}", and the policy has no such fact with \`load: true\`. ${suggest(name, names)}`,
      ),
    ...loaded
      .filter((fact) => isRead(fact) && typeof loaders[fact.name] !== "function")
      .map(
        ({ name }) =>
          `The policy loads the fact "${name}". Pass its function: \`facts: { ${name}: async (key, { context, signal }) => … }\`.`,
      ),
  ];
}

/** The rules that depend on a tool that runs where no gate stands. */
function findOutOfReach(policy: Policy, { outside = new Map(), unenforced = [] }: HostOptions): Set<string> {
  const problems = new Set<string>();
  if (outside.size === 0) return problems;
  const { mentions, rules } = compiled(policy);
  const sources = rules.flatMap(({ id, facts }) =>
    facts.flatMap((fact) => fact.mentions.map(({ tools }) => ({ path: ["rules", id], tools }))),
  );
  for (const { path, tools } of [...mentions, ...sources]) {
    if (path[0] !== "rules" && path[0] !== "finish") continue;
    const id = path[0] === "rules" ? String(path[1]) : `finish.${String(path[1])}`;
    for (const [tool, reason] of isListed(id, unenforced) ? [] : outside) {
      if (!tools?.has(tool)) continue;
      problems.add(
        `"${id}" can't be enforced on ${tool}, which ${reason}. Leave that tool out of "${id}", or list "${id}" in \`unenforced\` to enforce it on the other tools only.`,
      );
    }
  }
  return problems;
}

function isListed(id: string, unenforced: readonly string[]): boolean {
  return unenforced.some((entry) => id === entry || id.startsWith(`${entry}.`));
}
