import { RuleIndex } from "../engine/rule-index.ts";
import type { Annotations } from "../expressions/expression.ts";
import type { ToolInfo } from "../policy/describe-tools.ts";
import { type CompiledPolicy, compiled, type Policy } from "../policy/policy.ts";
import { requiredArguments } from "../policy/tool-schema.ts";
import { checkSetup } from "./check-setup.ts";
import type { HostOptions } from "./options.ts";
import { withTeamTools } from "./team-tools.ts";

export interface CheckedRuleIndex {
  readonly ruleIndex: RuleIndex;
  /** The ids of the parts that the host can't enforce. */
  readonly skip: readonly string[];
}

const MAX_SETUPS = 64;
const known = new WeakMap<CompiledPolicy, Map<string, CheckedRuleIndex>>();

/** Checks a set-up and indexes the rules for it, once: a server opens a conversation for each request. */
export function ruleIndexFor(
  policy: Policy,
  tools: readonly ToolInfo[] | undefined,
  options: HostOptions,
): CheckedRuleIndex {
  const { partialTools, mode, unenforced, lacks, hostSelects, addsThinkTool, outside, selector, store } = options;
  const teamTools = tools && withTeamTools(policy, tools, options.otherTools);
  const toolsKey = [
    tools?.map(({ name }) => name),
    teamTools?.map(({ name, args, annotations }) => [name, args, annotations]),
  ];
  const { readOnly } = compiled(policy);
  const required = (readOnly ? (tools ?? []) : [])
    .filter(({ name }) => readOnly?.has(name))
    .map(({ name, schema }) => [name, requiredArguments(schema)] as const);
  const key = JSON.stringify([
    required,
    toolsKey,
    partialTools,
    mode,
    unenforced,
    lacks,
    hostSelects,
    addsThinkTool,
    outside && [...outside],
    !selector,
    options.facts && Object.entries(options.facts).map(([name, loader]) => [name, typeof loader]),
    !store,
    typeof store?.transact,
  ]);
  const setups = known.get(compiled(policy)) ?? new Map<string, CheckedRuleIndex>();
  let checked = setups.get(key);
  if (!checked) {
    const skip = checkSetup(policy, tools, options, teamTools);
    const names = tools?.map((tool) => tool.name);
    checked = {
      skip,
      ruleIndex: new RuleIndex(policy, {
        tools: names,
        requiredArgs: new Map(required),
        annotations: annotationsOf(teamTools ?? []),
        toolArgs: new Map(teamTools?.flatMap(({ name, args }) => (args ? [[name, args]] : []))),
        partialTools,
        skip,
        trial: mode === "warn",
        turnless: lacks?.includes("turns"),
      }),
    };
    if (setups.size >= MAX_SETUPS) setups.clear();
    known.set(compiled(policy), setups.set(key, checked));
  }
  return checked;
}

/** Copies, since the index outlives this set-up and listeners see them. */
function annotationsOf(tools: readonly ToolInfo[]): Map<string, Annotations> {
  return new Map(
    tools.flatMap(({ name, annotations }) => (annotations ? [[name, Object.freeze({ ...annotations })]] : [])),
  );
}
