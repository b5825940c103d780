import { isBytes, isDate, isMap, isSet, isUrl } from "../realm.ts";
import { detectPii, locatePii, type PiiKind, readingsOf } from "./detect-pii.ts";

/**
 * A copy in which each match is its kind in brackets, as in `pay with [card]`. Lists and maps keep their entries, and a
 * number that matches becomes such a text. `findPii` finds nothing in the copy.
 */
export function maskPii(value: unknown, kinds: readonly PiiKind[]): unknown {
  const copies = new Map<object, unknown>();
  // A queue, so that no depth overflows the stack.
  const pending: (() => void)[] = [];
  const mask = (item: unknown): unknown => {
    if (typeof item === "string" || typeof item === "number" || typeof item === "bigint" || isUrl(item)) {
      const masked = maskText(String(item), kinds);
      return masked === String(item) ? item : masked;
    }
    if (typeof item !== "object" || item === null || isDate(item) || isBytes(item)) return item;
    if (!copies.has(item)) copies.set(item, Array.isArray(item) || isSet(item) ? copyList(item) : copyMap(item));
    return copies.get(item);
  };
  const copyList = (items: Iterable<unknown>): unknown[] => {
    const copy: unknown[] = [];
    pending.push(() => {
      for (const item of items) copy.push(mask(item));
    });
    return copy;
  };
  const copyMap = (map: object): object => {
    const copy = {};
    pending.push(() => {
      for (const [index, [key, item]] of (isMap(map) ? [...map] : Object.entries(map)).entries()) {
        let name = maskText(String(key), kinds);
        while (Object.hasOwn(copy, name)) name += `#${index + 1}`;
        Object.defineProperty(copy, name, { value: mask(item), enumerable: true, writable: true, configurable: true });
      }
    });
    return copy;
  };
  const masked = mask(value);
  for (const fill of pending) fill();
  return masked;
}

function maskText(text: string, kinds: readonly PiiKind[]): string {
  const found = detectPii(text, kinds);
  if (found.length === 0) return text;
  // The text as written keeps the most. A match may only show once it is normalised or decoded.
  for (const reading of [text, ...readingsOf(text)]) {
    const masked = replaceMatches(reading, kinds);
    if (detectPii(masked, kinds).length === 0) return masked;
  }
  return found.map((kind) => `[${kind}]`).join(" ");
}

function replaceMatches(text: string, kinds: readonly PiiKind[]): string {
  let [masked, from] = ["", 0];
  for (const { kind, start, end } of locatePii(text, kinds).sort((a, b) => a.start - b.start)) {
    if (start >= from) masked += `${text.slice(from, start)}[${kind}]`;
    from = Math.max(from, end);
  }
  return masked + text.slice(from);
}
