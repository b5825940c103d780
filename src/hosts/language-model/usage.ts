import type { Usage } from "./types.ts";

export const NO_USAGE: Usage = {
  inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: undefined, text: undefined, reasoning: undefined },
};

/** A rejected answer is paid for too. */
export function addUsage(before: Usage, usage: Usage): Usage {
  return {
    ...usage,
    inputTokens: addCounts(before.inputTokens, usage.inputTokens),
    outputTokens: addCounts(before.outputTokens, usage.outputTokens),
  };
}

function addCounts<Counts extends Record<string, number | undefined>>(before: Counts, counts: Counts): Counts {
  const sums = Object.entries(before).map(([key, count]) => [
    key,
    count === undefined ? counts[key] : count + (counts[key] ?? 0),
  ]);
  return { ...counts, ...Object.fromEntries(sums) };
}
