import { isGlob } from "../expressions/tool-set.ts";
import type { Rule } from "../rules/rule.ts";
import { isSupplied } from "./lookups.ts";
import type { RuleIndex } from "./rule-index.ts";

/** The rules for the prompt. An order that mending supplies is left out: told of it, a small model recites it and stops. */
export function rulesToTell(ruleIndex: RuleIndex): readonly Rule[] {
  const { rules, tools, mends } = ruleIndex;
  if (!mends) return rules;
  // A refusal that also asks the model for a call of its own is not mended.
  const leftToModel = rules.filter(
    (rule) => rule.mode === "enforce" && (rule.demands.thought !== undefined || isLookedUp(ruleIndex, rule) === false),
  );
  return rules.filter((rule) => {
    const { where, earlierTurn } = rule.demands.prerequisite ?? {};
    if (!isLookedUp(ruleIndex, rule) || where || earlierTurn || rule.promptMessage) return true;
    return rule.tools.list(tools).some((tool) => leftToModel.some((other) => other.tools.has(tool)));
  });
}

/** Whether toolrail can make the rule's lookup. Nothing, if it has none. */
function isLookedUp(ruleIndex: RuleIndex, rule: Rule): boolean | undefined {
  const { prerequisite } = rule.demands;
  if (!prerequisite) return undefined;
  const tool = prerequisite.tool.list(ruleIndex.tools).find((name) => !isGlob(name));
  if (tool === undefined || !prerequisite.tool.hasOutright(tool)) return false;
  // A key from the context is never put into a fix.
  return !prerequisite.same.own.expression?.mayRead("context") && isSupplied(ruleIndex, rule, { fix: [{ tool }] });
}
