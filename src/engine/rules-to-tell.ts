import { isGlob } from "../expressions/tool-set.ts";
import type { Fact } from "../rules/facts/fact.ts";
import { mayReadFact } from "../rules/mention.ts";
import type { Rule } from "../rules/rule.ts";
import { isSupplied } from "./lookups.ts";
import type { RuleIndex } from "./rule-index.ts";

/** The rules for the prompt. An order that mending supplies is left out: told of it, a small model recites it and stops. */
export function rulesToTell(ruleIndex: RuleIndex): readonly Rule[] {
  const { rules, mends } = ruleIndex;
  if (!mends) return rules;
  const isLeftToModel = leftToModel(ruleIndex);
  const mended = rules.filter((rule) => {
    const { where, earlierTurn } = rule.demands.prerequisite ?? {};
    return isLookedUp(ruleIndex, rule) && !where && !earlierTurn && !rule.promptMessage && !isLeftToModel(rule);
  });
  // A thought from before the lookup would be stale, so the mended refusal is what asks for it.
  const followsLookup = ({ demands, mode, promptMessage, tools }: Rule): boolean =>
    demands.thought !== undefined &&
    mode === "enforce" &&
    !promptMessage &&
    tools.list(ruleIndex.tools).every((tool) => mended.some((rule) => isAlwaysEnforced(rule, tool)));
  const told = rules.filter((rule) => !mended.includes(rule) && !followsLookup(rule));
  // Any list of rules makes a small model slower to act, and a guard against a second call is not worth that.
  const needsNoList = told.length < rules.length && told.every((rule) => rule.mode === "warn" || isOnceOnly(rule));
  return needsNoList ? [] : told;
}

function isAlwaysEnforced({ mode, when, tools }: Rule, tool: string): boolean {
  return mode === "enforce" && !when && tools.hasOutright(tool);
}

/** Whether the prompt should speak of the think tool. Not if every rule that asks for a thought is left out. */
export function tellsToThink({ rules, thinkTool = "" }: RuleIndex, told: readonly Rule[]): boolean {
  const asks = ({ demands, mode }: Rule): boolean =>
    mode === "enforce" && (demands.thought !== undefined || demands.debt?.tool.has(thinkTool) === true);
  return told.some(asks) || !rules.some(asks);
}

function isOnceOnly({ demands: { quota }, promptMessage, facts }: Rule): boolean {
  return quota?.max === 1 && !quota.sum && !promptMessage && facts.length === 0;
}

/** Tells whether mending gets a fact for a rule, so that the prompt need not ask for it. Nothing, if it gets none. */
export function mendedFacts(ruleIndex: RuleIndex): ((rule: Rule, fact: Fact) => boolean) | undefined {
  if (!ruleIndex.mends || ruleIndex.policy.facts.size === 0) return undefined;
  const isLeftToModel = leftToModel(ruleIndex);
  return (rule, { name, definition, lookups, lookupArgs }) => {
    const tool = lookups?.list(ruleIndex.tools).find((one) => !isGlob(one));
    if (tool === undefined || !lookups?.hasOutright(tool) || !ruleIndex.mayLookUp(tool)) return false;
    const mayHideKey = [{ expression: rule.when }, ...rule.mentions].some(
      (mention) => mention.expression?.isSecret && mayReadFact(mention, name),
    );
    if (definition.form === "table" && (!lookupArgs || mayHideKey)) return false;
    return (ruleIndex.requiredArgs.get(tool) ?? []).every((one) => lookupArgs?.includes(one)) && !isLeftToModel(rule);
  };
}

/** A refusal that also asks the model for a lookup of its own is not mended. */
function leftToModel(ruleIndex: RuleIndex): (rule: Rule) => boolean {
  const asking = ruleIndex.rules.filter((rule) => rule.mode === "enforce" && isLookedUp(ruleIndex, rule) === false);
  return (rule) => rule.tools.list(ruleIndex.tools).some((tool) => asking.some((other) => other.tools.has(tool)));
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
