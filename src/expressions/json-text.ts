import { outputText } from "../json.ts";
import { isMap, isSet } from "../realm.ts";

/** Like `outputText`, but a set, a map, NaN and Infinity don't turn into `{}` or `null`, which a rule would pass. */
export function faithfulText(value: unknown): string {
  const text = outputText(value);
  if (typeof value === "string" || !(text.includes("null") || text.includes("{}"))) return text;
  return isLossy(value, new Set()) ? outputText(spelledOut(value, new Set())) : text;
}

function isLossy(value: unknown, seen: Set<object>): boolean {
  if (typeof value === "number") return !Number.isFinite(value);
  if (!isOpen(value) || seen.has(value)) return false;
  seen.add(value);
  return isSet(value) || isMap(value) || Object.values(value).some((item) => isLossy(item, seen));
}

function spelledOut(value: unknown, above: Set<object>): unknown {
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (!isOpen(value)) return value;
  if (above.has(value)) return "[Circular]";
  above.add(value);
  const copy =
    Array.isArray(value) || isSet(value)
      ? [...value].map((item) => spelledOut(item, above))
      : Object.fromEntries(
          [...(isMap(value) ? value : Object.entries(value))].map(([key, item]) => [key, spelledOut(item, above)]),
        );
  above.delete(value);
  return copy;
}

function isOpen(value: unknown): value is object {
  return typeof value === "object" && value !== null && typeof Reflect.get(value, "toJSON") !== "function";
}
