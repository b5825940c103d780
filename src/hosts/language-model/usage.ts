import { isRecord } from "../../json.ts";
import type { Usage } from "./types.ts";

export const NO_USAGE: Usage = {
  inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: undefined, text: undefined, reasoning: undefined },
};

/** A rejected answer is paid for too. */
export function addUsage(before: Usage, usage: Usage): Usage {
  return before === NO_USAGE ? usage : { ...(sum(before, usage) as Usage), raw: usage.raw };
}

/** Each version of the interface nests its counts differently. */
function sum(before: unknown, count: unknown): unknown {
  if (typeof before === "number") return before + (typeof count === "number" ? count : 0);
  if (!isRecord(before) || !isRecord(count)) return count ?? before;
  return Object.fromEntries(Object.keys({ ...before, ...count }).map((key) => [key, sum(before[key], count[key])]));
}
