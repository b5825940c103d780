import { ToolSet } from "../expressions/tool-set.ts";
import { type Memory, table } from "../rules/memory.ts";
import type { RuleIndex } from "./rule-index.ts";

/** The selector's choice for this turn. Empty means every tool. */
const picks = table<readonly string[]>("picked", "permits", "turn");
const offers = new WeakMap<readonly string[], { ruleIndex: RuleIndex; tools: readonly ToolSet[] }>();

export function currentPick(memory: Memory): readonly string[] | undefined {
  return memory.get(picks, "");
}

/** Keeps the known names of a pick, up to `max`. Returns those. */
export function recordPick(ruleIndex: RuleIndex, memory: Memory, pick: readonly string[]): readonly string[] {
  const { select } = ruleIndex;
  if (!select) return [];
  const isKnown = (name: string): boolean =>
    select.groups.size > 0 ? select.groups.has(name) : ruleIndex.forTool(name).isKnown && name !== ruleIndex.thinkTool;
  const kept = [...new Set(pick)].filter(isKnown).slice(0, select.max);
  memory.set(picks, "", kept);
  return kept;
}

export function isSelected(ruleIndex: RuleIndex, memory: Memory, tool: string): boolean {
  const pick = ruleIndex.select && currentPick(memory);
  if (!pick || pick.length === 0) return true;
  let offer = offers.get(pick);
  if (offer?.ruleIndex !== ruleIndex) {
    offer = { ruleIndex, tools: offered(ruleIndex, pick) };
    offers.set(pick, offer);
  }
  return offer.tools.some((tools) => tools.has(tool));
}

function offered(ruleIndex: RuleIndex, pick: readonly string[]): ToolSet[] {
  const { select, finish, thinkTool } = ruleIndex;
  const seeds = [
    ...(select?.groups.size ? pick.map((group) => select.groups.get(group)?.tools) : [new ToolSet(pick)]),
    select?.always,
    thinkTool === undefined ? undefined : new ToolSet([thinkTool]),
    ...ruleIndex.firstRules.map((rule) => rule.tools),
    ...finish.requires,
    finish.terminal,
  ];
  return ruleIndex.withNeeded(
    seeds.filter((tools) => tools !== undefined),
    (rule) => rule.companions,
  );
}
