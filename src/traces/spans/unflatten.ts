import { isRecord } from "../../json.ts";
import type { Fields } from "../formats/message-format.ts";

/** Rebuilds a list that was flattened to `prefix.0.x`, `prefix.1.x`. Each item keeps the rest of its keys flat. */
export function unflatten(attributes: Fields, prefix: string): Fields[] {
  const items = new Map<number, Fields>();
  for (const key in attributes) {
    if (!key.startsWith(prefix) || key[prefix.length] !== ".") continue;
    const dot = key.indexOf(".", prefix.length + 1);
    const index = dot === -1 ? Number.NaN : Number(key.slice(prefix.length + 1, dot));
    if (Number.isNaN(index)) continue;
    const item = items.get(index) ?? Object.create(null);
    item[key.slice(dot + 1)] = attributes[key];
    items.set(index, item);
  }
  if (items.size > 0) return [...items].sort(([a], [b]) => a - b).map(([, item]) => item);
  const list = attributes[prefix];
  return Array.isArray(list) ? list.filter(isRecord).map((item) => flatten(item)) : [];
}

const MAX_DEPTH = 6;

/** Adds dotted keys for what is nested, as Phoenix exports it. The nested values stay too, since some are content. */
export function flatten(nested: Fields, prefix = "", into: Fields = Object.create(null), depth = 0): Fields {
  for (const [key, value] of Object.entries(nested)) {
    into[prefix + key] = value;
    if (isRecord(value) && depth < MAX_DEPTH) flatten(value, `${prefix}${key}.`, into, depth + 1);
  }
  return into;
}
