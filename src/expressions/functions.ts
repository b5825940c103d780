import { type Environment, evaluate, Optional } from "@marcbachmann/cel-js";
import type { RE2JS } from "re2js";
import { distinct, entries, flatten, greatest, itemAt, json, least, range, sum, wholeNumber } from "./collections.ts";
import { inside } from "./inside.ts";
import { normalizePath } from "./normalize-path.ts";
import requireRe2 from "./require-re2.cjs";
import { commands } from "./shell/commands.ts";
import { clockIn, formatTimestamp, parseTimestamp, TIMESTAMP_FIELDS, timestampOfSeconds } from "./timestamps.ts";

type Handler = (...values: never[]) => unknown;

/** The library lets none of its functions be replaced, so ours have this prefix, and calls are renamed to it. */
export const OWN: string = "toolrail_";

const TIMESTAMP = "google.protobuf.Timestamp";
const DURATION = "google.protobuf.Duration";
const MAX_CACHED_PATTERNS = 500;
const MAX_DURATION_LENGTH = 64;
/** CEL's own bound, 10,000 years. Far past it, a sum with a timestamp is no date, and compares as false. */
const MAX_DURATION_MS = 315_576_000_000_000;

const ARITHMETIC: Record<string, (left: number, right: number) => number> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / nonZero(right),
  "%": (left, right) => left % nonZero(right),
};

/** Each is both `name(value)` and `value.name()`. */
const OF_ONE_VALUE: readonly [name: string, takes: string, gives: string, handler: Handler][] = [
  ["sum", "list", "double", sum],
  ["min", "list", "dyn", least],
  ["max", "list", "dyn", greatest],
  ["flatten", "list", "list", flatten],
  ["distinct", "list", "list", distinct],
  ["first", "list", "dyn", (list: unknown[]) => itemAt(list, 0)],
  ["last", "list", "dyn", (list: unknown[]) => itemAt(list, -1)],
  ["keys", "map", "list", (map: object) => entries(map).map(([key]) => key)],
  ["values", "map", "list", (map: object) => entries(map).map(([, value]) => value)],
];

const FUNCTIONS: Readonly<Record<string, Handler>> = {
  "range(dyn): list<int>": (end: unknown) => range(0, end),
  "range(dyn, dyn): list<int>": range,
  "lists.range(dyn): list<int>": (_: unknown, end: unknown) => range(0, end),
  "math.least(list): dyn": (_: unknown, list: unknown[]) => least(list),
  "math.greatest(list): dyn": (_: unknown, list: unknown[]) => greatest(list),
  [`list.${OWN}first(): optional<dyn>`]: (list: unknown[]) => Optional.of([...list].at(0)),
  [`list.${OWN}last(): optional<dyn>`]: (list: unknown[]) => Optional.of([...list].at(-1)),
  "json(dyn): string": json,

  "string.replace(string, string): string": (text: string, old: string, by: string) => replace(text, old, by, -1),
  "string.replace(string, string, dyn): string": replace,
  // The library's own backtracks, and the text comes from a model.
  [`string.${OWN}matches(string): bool`]: (text: string, pattern: string) =>
    compilePattern(pattern).matcher(text).find(),
  "normalizePath(string): string": normalizePath,
  "inside(string, string): bool": inside,
  "commands(string): list<list<string>>": commands,

  [`${OWN}timestamp(string): ${TIMESTAMP}`]: parseTimestamp,
  [`${OWN}timestamp(int): ${TIMESTAMP}`]: timestampOfSeconds,
  [`${OWN}timestamp(double): ${TIMESTAMP}`]: timestampOfSeconds,
  [`${OWN}timestamp(${TIMESTAMP}): ${TIMESTAMP}`]: (timestamp: Date) => timestamp,
  [`${OWN}duration(string): ${DURATION}`]: boundedDuration,
  [`string(${TIMESTAMP}): string`]: formatTimestamp,
  [`int(${TIMESTAMP}): int`]: (timestamp: Date) => BigInt(Math.floor(timestamp.getTime() / 1000)),
  [`${TIMESTAMP}.${OWN}getDayOfYear(): int`]: (timestamp: Date) => timestampField("getDayOfYear", timestamp),
};

class MathNamespace {}
class ListsNamespace {}

/** Adds all that docs/expressions.md lists beyond the library's own. */
export function addFunctions(environment: Environment): void {
  const add = (signature: string, handler: Handler): void => {
    const typed = signature.replace(/^math\./, "MathNamespace.").replace(/^lists\./, "ListsNamespace.");
    environment.registerFunction(typed, handler as (...values: unknown[]) => unknown, { async: false });
  };
  environment
    .registerType("MathNamespace", MathNamespace)
    .registerConstant("math", "MathNamespace", new MathNamespace());
  environment
    .registerType("ListsNamespace", ListsNamespace)
    .registerConstant("lists", "ListsNamespace", new ListsNamespace());
  for (const [signature, handler] of Object.entries(FUNCTIONS)) add(signature, handler);
  for (const [name, takes, gives, handler] of OF_ONE_VALUE) {
    // The library keeps state on a handler, so each signature needs a function of its own.
    add(`${name}(${takes}): ${gives}`, (value) => handler(value));
    add(`${takes}.${name}(): ${gives}`, (value) => handler(value));
  }
  for (const several of ["dyn, dyn", "dyn, dyn, dyn", "dyn, dyn, dyn, dyn"]) {
    add(`min(${several}): dyn`, (...values) => least(values));
    add(`max(${several}): dyn`, (...values) => greatest(values));
    add(`math.least(${several}): dyn`, (_, ...values) => least(values));
    add(`math.greatest(${several}): dyn`, (_, ...values) => greatest(values));
  }
  for (const name of Object.keys(TIMESTAMP_FIELDS)) {
    add(`${TIMESTAMP}.${OWN}${name}(string): int`, (timestamp: Date, zone: string) =>
      timestampField(name, clockIn(timestamp, zone)),
    );
  }
  // JSON numbers are doubles and CEL's literals are integers.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    environment.registerOperator(`double ${operator} int`, (left, right) => apply(left, Number(right)));
    environment.registerOperator(`int ${operator} double: double`, (left, right) => apply(Number(left), right));
  }
  environment.registerOperator("double % double", (left, right) => left % nonZero(right));
  environment.registerOperator("double == int", (left, right) => left === Number(right));
}

function nonZero(divisor: number): number {
  if (divisor === 0) throw new RangeError("division by zero");
  return divisor;
}

function timestampField(name: string, clock: Date): bigint {
  return BigInt(TIMESTAMP_FIELDS[name]?.(clock) ?? Number.NaN);
}

/** A negative `limit` is none. */
function replace(text: string, old: string, by: string, limit: unknown): string {
  const most = wholeNumber(limit, "replace");
  let count = 0;
  return text.replaceAll(old === "" ? /(?:)/gu : old, () => (most < 0 || count++ < most ? by : old));
}

/** The library's parser takes cubic time on a long run of digits. */
function boundedDuration(text: string): unknown {
  const duration: unknown = text.length <= MAX_DURATION_LENGTH ? evaluate("duration(text)", { text }) : undefined;
  if (Math.abs(Number(duration)) <= MAX_DURATION_MS) return duration;
  throw new Error("duration() takes at most 10,000 years");
}

const patterns = new Map<string, RE2JS>();

export function compilePattern(pattern: string): RE2JS {
  const compiled = patterns.get(pattern) ?? (requireRe2() as { RE2JS: typeof RE2JS }).RE2JS.compile(pattern);
  if (patterns.size < MAX_CACHED_PATTERNS) patterns.set(pattern, compiled);
  return compiled;
}
