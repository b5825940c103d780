import type { EndedCall } from "../rules/call.ts";
import { type Memory, table } from "../rules/memory.ts";

/** For the refusals of one step. `characters` is for each result. */
export const MENDING_LIMITS = { rounds: 4, calls: 16, characters: 20_000 } as const;

/** The tools of which toolrail has left out a result in this turn, for its size. */
export const oversizedLookups = table<readonly string[]>("oversized", "permits", "turn");

/** A result that the model will not be shown is no evidence. */
export function unlessOversized(ended: EndedCall, memory: Memory): EndedCall {
  if (ended.outcome !== "succeeded" || (ended.prior?.text.length ?? 0) <= MENDING_LIMITS.characters) return ended;
  memory.set(oversizedLookups, "", [...new Set([...(memory.get(oversizedLookups, "") ?? []), ended.call.tool])]);
  return { ...ended, prior: undefined };
}
