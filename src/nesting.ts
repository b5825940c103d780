import { parseJsonOrText } from "./json.ts";

/** Far more than any tool takes, and far less than would overflow the stack of what compares or prints it. */
export const MAX_NESTING = 200;

export function isTooDeep(value: unknown, room: number = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (room === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isTooDeep(item, room - 1));
  for (const key in value) if (isTooDeep((value as Record<string, unknown>)[key], room - 1)) return true;
  return false;
}

/** The value itself or, if it is too deep, a copy that is cut just past the limit: still too deep, but safe to walk. */
export function withLimitedDepth<Value>(value: Value): Value {
  return isTooDeep(value) ? (cut(value, MAX_NESTING) as Value) : value;
}

/** The same for JSON text, which a framework would parse and then overflow the stack on. */
export function withLimitedDepthInText(text: string): string {
  const value = text.length > 2 * MAX_NESTING ? parseJsonOrText(text) : text;
  return isTooDeep(value) ? JSON.stringify(cut(value, MAX_NESTING)) : text;
}

function cut(value: unknown, room: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (room === 0) return {};
  if (Array.isArray(value)) return value.map((item) => cut(item, room - 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, cut(item, room - 1)]));
}
