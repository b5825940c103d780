import Big from "big.js";
import { canonicalJson } from "../json.ts";
import { isDate, isMap, isPlainObject, isSet } from "../realm.ts";
import { formatTimestamp } from "./timestamps.ts";

type List = Iterable<unknown>;

const MAX_RANGE = 10_000;

/** Exact in decimals, as a limit's total is: 0.1 and 0.2 make 0.3. */
export function sum(list: List): number {
  let total = new Big(0);
  for (const item of list) {
    if (!isNumber(item)) throw new Error("sum() takes only finite numbers");
    total = total.plus(String(item));
  }
  return Number(total.toString());
}

export function least(list: List): unknown {
  return ascending(list, "min").at(0);
}

export function greatest(list: List): unknown {
  return ascending(list, "max").at(-1);
}

function ascending(list: List, name: string): unknown[] {
  const items = [...list];
  if (items.length === 0) throw new Error(`${name}() of an empty list`);
  if (items.every(isNumber) || items.every(isTimestamp)) return items.sort((one, other) => (one < other ? -1 : 1));
  throw new Error(`${name}() takes only finite numbers, or only timestamps`);
}

export function range(from: unknown, to: unknown): bigint[] {
  const [start, end] = [wholeNumber(from, "range"), wholeNumber(to, "range")];
  if (end - start > MAX_RANGE) throw new Error(`range() gives at most ${MAX_RANGE} numbers`);
  return Array.from({ length: Math.max(0, end - start) }, (_, index) => BigInt(start + index));
}

export function wholeNumber(value: unknown, name: string): number {
  if (isNumber(value) && Number.isSafeInteger(Number(value))) return Number(value);
  throw new Error(`${name}() takes a whole number`);
}

export function flatten(list: List): unknown[] {
  return [...list].flatMap((item) => (isSet(item) ? [...item] : item));
}

export function distinct(list: List): unknown[] {
  const seen = new Set<string>();
  return [...list].filter((item) => seen.size < seen.add(json(item)).size);
}

export function itemAt(list: List, index: 0 | -1): unknown {
  const item = [...list].at(index);
  if (item === undefined) throw new Error(`${index === 0 ? "first" : "last"}() of an empty list`);
  return item;
}

/** Sorted by key, so that the order in which a model wrote the fields changes nothing. */
export function entries(map: object): [unknown, unknown][] {
  return (isMap(map) ? [...map] : Object.entries(map))
    .filter(([, value]) => value !== undefined)
    .sort(([one], [other]) => (String(one) < String(other) ? -1 : 1));
}

export function json(value: unknown): string {
  return canonicalJson(asJson(value));
}

function asJson(value: unknown): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean" || isNumber(value)) return value;
  if (isTimestamp(value)) return formatTimestamp(value);
  if (Array.isArray(value) || isSet(value)) return [...value].map(asJson);
  if (isMap(value) || isPlainObject(value))
    return Object.fromEntries(entries(value).map(([key, item]) => [key, asJson(item)]));
  // In the library's words, which have an instance of a class copied and tried again.
  throw new Error("Unsupported type: the value has no JSON form");
}

function isNumber(value: unknown): value is number | bigint {
  return typeof value === "bigint" || Number.isFinite(value);
}

function isTimestamp(value: unknown): value is Date {
  return isDate(value) && !Number.isNaN(value.getTime());
}
