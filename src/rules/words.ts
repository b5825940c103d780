import type { Fault } from "../expressions/expression.ts";
import { INEXACT, type Key, type KeyReader } from "../expressions/keys.ts";
import { isGlob, type ToolSet } from "../expressions/tool-set.ts";
import type { Call, Fix, Objection } from "./call.ts";

const MAX_LISTED = 12;
const MAX_VALUE_LENGTH = 120;

export function listed(items: readonly string[], conjunction: "and" | "or"): string {
  if (items.length <= MAX_LISTED) return listedInFull(items, conjunction);
  return `${items.slice(0, MAX_LISTED).join(", ")} ${conjunction} ${items.length - MAX_LISTED} more`;
}

/** For what a policy itself lists: a model can't keep to a rule of which it sees a part. */
export function listedInFull(items: readonly string[], conjunction: "and" | "or"): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} ${conjunction} ${items.at(-1)}`;
}

/** A named call is given as `Bash (run_tests)`, so that a model does not take its name for a tool's. */
export function anyOf({ patterns, namedCalls }: ToolSet): string {
  const named = (pattern: string): string => {
    const call = namedCalls.get(pattern);
    if (call) return call.when ? `${anyOf(call.tools)} (${pattern})` : anyOf(call.tools);
    return pattern === "*" ? "any tool" : isGlob(pattern) ? `any ${pattern} tool` : pattern;
  };
  return listedInFull(patterns.map(named), "or");
}

export function counted(count: number | string, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function asSentence(text: string): string {
  return /[\p{Sentence_Terminal}:]["')]?$/u.test(text.slice(-3)) ? text : `${text}.`;
}

export function showCall({ tool, args }: Fix): string {
  return args ? `${tool}(${JSON.stringify(args)})` : tool;
}

/** Such as ` for the same plan_id`, for the prompt. It names an argument of the other tool only if that has one. */
export function forSame(own: KeyReader, other: KeyReader = own): string {
  if (!own.isKeyed) return "";
  const [names, others] = [own, other].map(({ argumentNames }) => argumentNames && listed(argumentNames, "and"));
  if (names === undefined) return ` for the same ${others ?? "item"}`;
  if (others === undefined) return ` about the same item (the later call's ${names})`;
  return names === others ? ` for the same ${names}` : ` with the same ${others} as the later call's ${names}`;
}

/** Such as ` for plan_id "gold"`. A key that may come from `context` is not shown. */
export function forKeys(reader: KeyReader, keys: readonly Key[]): string {
  if (!reader.isKeyed) return "";
  if (reader.expression?.isSecret) return " for this item";
  const names = reader.argumentNames ?? [];
  const shown = ({ parts }: Key): string =>
    parts
      .map((part, index) => `${names[index] ?? ""} ${JSON.stringify(part).slice(0, MAX_VALUE_LENGTH)}`.trim())
      .join(", ");
  return ` for ${listed(keys.map(shown), "and")}`;
}

export function missingKey(reader: KeyReader, fault: Fault): Objection {
  const names = reader.argumentNames;
  if (!names || fault.lacks) return uncheckable(fault, reader.expression?.mayRead("args") ?? false);
  return {
    reason: `It needs a value for ${listed(names, "and")}${fault === INEXACT ? ", as text: a number this long loses digits" : ""}.`,
    remedy: "change-arguments",
    error: fault.message,
  };
}

/** For a call that a rule covers only because a named call's `when` threw. */
export function asPossibleMatch(objection: Objection, { calls }: ToolSet, { tool }: Call, fault: Fault): Objection {
  const names = calls.filter(({ tools, when }) => when && tools.has(tool)).map(({ name }) => name);
  return {
    ...objection,
    reason: `Its arguments don't show whether it is a case of ${listed(names, "or")}, so it counts as one. ${objection.reason}`,
    ...(objection.remedy === "none" && { remedy: "change-arguments" }),
    error: objection.error ?? fault.message,
  };
}

export function uncheckable(fault: Fault, readsArgs: boolean): Objection {
  if (fault.lacks) return { reason: "It needs a fact that is not known.", lacks: fault.lacks };
  return readsArgs
    ? {
        reason: "Its rule could not be checked: an argument may be missing or of the wrong type.",
        remedy: "change-arguments",
        error: fault.message,
      }
    : { reason: "Its rule could not be checked.", remedy: "tell-user", error: fault.message };
}
