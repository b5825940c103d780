import { nearest } from "../documents/nearest.ts";
import type { Args } from "../expressions/expression.ts";
import { MAX_NESTING } from "../nesting.ts";
import { listed } from "../rules/words.ts";
import { builtIn, type Finding } from "./decision.ts";
import type { RuleIndex } from "./rule-index.ts";

export const CAPPED_NOTICE = "No more tool calls are possible in this turn. Answer the user now from what you have.";

export const CAPPED = builtIn("finish.capped", { reason: CAPPED_NOTICE });
export const TRUNCATED = builtIn("call.truncated", {
  reason:
    "Your response hit the token limit or was stopped by the provider, so the arguments may be cut off. Make the call again, with less text before it.",
});
/** Each call of a step rewrites the step's record, so the cost grows with the square of their number. */
export const MAX_CALLS = 1000;
export const TOO_MANY_CALLS = builtIn("call.tooMany", {
  reason: `A response may hold at most ${MAX_CALLS} calls. Make only those that you need, a few at a time.`,
});
export const TOO_DEEP = builtIn("call.tooDeep", {
  reason: `Its arguments are nested more than ${MAX_NESTING} levels deep.`,
  remedy: "change-arguments",
});
export const NOT_SELECTED = builtIn("select.other", {
  reason: "It is not available for this request. Use another tool, or answer.",
});
export const TOO_MANY_THOUGHTS = builtIn("think.maxInARow", {
  reason: "You have thought enough. Call another tool now, or answer.",
});

/** These refuse alone, before any rule. */
export const ALONE: ReadonlySet<string> = new Set([
  "call.tooDeep",
  "finish.capped",
  "call.truncated",
  "call.unknown",
  "select.other",
]);

export function unknownTool(tool: string, available: readonly string[]): Finding {
  const guess = nearest(tool, available);
  const list = available.length > 0 ? `The tools available are: ${available.join(", ")}.` : "No tools are available.";
  return builtIn("call.unknown", { reason: `There is no such tool. ${guess ? `Did you mean ${guess}? ` : ""}${list}` });
}

export function incompleteThought({ thoughtFields }: RuleIndex, args: Args): Finding | undefined {
  const blank = thoughtFields.filter((field) => typeof args[field] !== "string" || args[field].trim() === "");
  if (blank.length === 0) return undefined;
  return builtIn("think.incomplete", { reason: `Call it again with text in ${listed(blank, "and")}.` });
}
