import { isRecord, parseJsonOrText } from "../json.ts";
import { blankQuoted } from "./quoted-text.ts";

/** A call that a model wrote into its text. Plain JSON may be data, while a model's call markup can be nothing else. */
export interface WrittenCall {
  readonly tool: string;
  readonly form: "markup" | "json";
}

// Every repetition is bounded or can't be retried, so reading is linear in the answer.
const NAME = "([\\w.:-]{1,128})";
const GAP = "\\s{0,40}";
const ARGUMENT_KEYS = ["arguments", "parameters", "args", "input"];
const OPENER = /<(?:tool_call|function_call|\|python_tag\||\|tool_call\|)>|\[TOOL_CALLS\]/i;
const NAME_IN_TAG = new RegExp(`<(?:(?:\\w{1,20}:)?invoke name=|function=)["']?${NAME}`, "gi");
const NAME_AFTER_OPENER = new RegExp(`^${GAP}${NAME}${GAP}(?:[<({[]|$)`, "g");
const NAME_FIELD = new RegExp(`["']name["']${GAP}:${GAP}["']${NAME}["']`, "g");
const JSON_CALL_LINE = new RegExp(
  `^\\[?\\{${GAP}(?:"type": ?"function",${GAP})?"name": ?"${NAME}",${GAP}"(?:${ARGUMENT_KEYS.join("|")})":`,
  "gm",
);
/** The way that refusals show a call, which a model may copy. */
const SHOWN_CALL_LINE = new RegExp(`^${NAME}\\(\\{ ?(?:"[^\\n]*)?\\}\\)\\r?$`, "gm");

/** The calls written in an answer, leaving out those that it quotes as examples. */
export function writtenCalls(answer: string): WrittenCall[] {
  const text = withoutOuterFence(answer.trim());
  const json = parseJsonOrText(text);
  if (json !== text) return [json].flat().flatMap(jsonCalls);
  const unquoted = blankQuoted(text);
  const marked = unquoted
    .split(OPENER)
    .slice(1)
    .flatMap((body) => [...names(body, NAME_AFTER_OPENER), ...(/^\s*[[{]/.test(body) ? names(body, NAME_FIELD) : [])]);
  return [
    ...[...marked, ...names(unquoted, NAME_IN_TAG)].map((tool): WrittenCall => ({ tool, form: "markup" })),
    ...[...names(unquoted, JSON_CALL_LINE), ...names(unquoted, SHOWN_CALL_LINE)].map(
      (tool): WrittenCall => ({ tool, form: "json" }),
    ),
  ];
}

/** An answer that is one block of code and nothing else gives no example of anything. */
function withoutOuterFence(text: string): string {
  const opening = /^```\w{0,20}\r?\n/.exec(text)?.[0];
  const isOneBlock = opening !== undefined && text.indexOf("```", opening.length) === text.length - 3;
  return isOneBlock ? text.slice(opening.length, -3).trim() : text;
}

function jsonCalls(value: unknown): WrittenCall[] {
  if (!isRecord(value)) return [];
  return (Array.isArray(value.tool_calls) ? value.tool_calls : [value]).flatMap((entry): WrittenCall[] => {
    const call = isRecord(entry) && isRecord(entry.function) ? entry.function : entry;
    if (!isRecord(call) || !ARGUMENT_KEYS.some((key) => key in call)) return [];
    return typeof call.name === "string" ? [{ tool: call.name, form: "json" }] : [];
  });
}

function names(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), ([, name = ""]) => name);
}
