import { ToolSet } from "../expressions/tool-set.ts";
import { type Memory, table } from "../rules/memory.ts";
import type { Rulebook } from "./rule-index.ts";

/** The selector's choice for this turn. Empty means every tool. */
const picks = table<readonly string[]>("picked", "permits", "turn");
const offers = new WeakMap<readonly string[], { book: Rulebook; tools: readonly ToolSet[] }>();

export function currentPick(memory: Memory): readonly string[] | undefined {
  return memory.get(picks, "");
}

/** Keeps the known names of a pick, up to `max`. Returns those. */
export function recordPick(book: Rulebook, memory: Memory, pick: readonly string[]): readonly string[] {
  const { select } = book;
  if (!select) return [];
  const isKnown = (name: string): boolean =>
    select.groups.size > 0 ? select.groups.has(name) : book.page(name).isKnown && name !== book.thinkTool;
  const kept = [...new Set(pick)].filter(isKnown).slice(0, select.max);
  memory.set(picks, "", kept);
  return kept;
}

export function isSelected(book: Rulebook, memory: Memory, tool: string): boolean {
  const pick = book.select && currentPick(memory);
  if (!pick || pick.length === 0) return true;
  let offer = offers.get(pick);
  if (offer?.book !== book) {
    offer = { book, tools: offered(book, pick) };
    offers.set(pick, offer);
  }
  return offer.tools.some((tools) => tools.has(tool));
}

function offered(book: Rulebook, pick: readonly string[]): ToolSet[] {
  const { select, finish, thinkTool } = book;
  const seeds = [
    ...(select?.groups.size ? pick.map((group) => select.groups.get(group)?.tools) : [new ToolSet(pick)]),
    select?.always,
    thinkTool === undefined ? undefined : new ToolSet([thinkTool]),
    ...book.firstRules.map((rule) => rule.tools),
    ...finish.requires,
    finish.terminal,
  ];
  return book.withCompanions(
    seeds.filter((tools) => tools !== undefined),
    book.rules,
  );
}
