import type { Tally } from "../tally.ts";
import { shorten } from "./wording.ts";

/** The split as rows of cells under a heading row: a column for each group, and last the rule. None without a split. */
export function splitTable({ split }: Pick<Tally, "split">, ids: readonly string[]): string[][] {
  if (!split || split.problem) return [];
  const groups = split.groups(ids);
  const share = (part: number, whole: number): string =>
    `${part.toLocaleString("en")} (${Math.round((100 * part) / whole)}%)`;
  return [
    [...groups.map(({ value }) => shorten(String(value ?? "none"), 20)), split.by],
    [...groups.map(({ conversations }) => conversations.toLocaleString("en")), "conversations"],
    [...groups.map((group) => share(group.violatingConversations, group.conversations)), "any rule"],
    ...ids.map((id) => [...groups.map(({ rules, conversations }) => share(rules[id] ?? 0, conversations)), id]),
  ];
}
