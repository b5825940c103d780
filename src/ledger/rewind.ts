import { digest } from "../digest.ts";
import { discardSince } from "../rules/discarded.ts";
import { type Memory, table } from "../rules/memory.ts";

export interface SpokenMessage {
  readonly role: "user" | "assistant";
  readonly text: string;
}

/** Where in the messages a turn starts. */
export interface TurnPlace {
  readonly digest: string;
  /** How many user messages come before it. */
  readonly depth: number;
}

const places = table<readonly (readonly [digest: string, depth: number, turn: number])[]>("places", "prohibits");
const MAX_PLACES = 50;

/** `messages` ends in the user's new one. */
export function placeOfTurn(messages: readonly SpokenMessage[]): TurnPlace {
  const before = messages.slice(0, -1).filter(({ text }) => text !== "");
  // An application may send nothing but the new message, turn after turn.
  const told = (before.length > 0 ? before : messages).map(({ role, text }) => [role, text]);
  return {
    digest: digest(JSON.stringify([before.length, told])).slice(0, 12),
    depth: before.filter(({ role }) => role === "user").length,
  };
}

/**
 * Call it as a turn starts. If an earlier one started at the same place, the application has gone back there, as for a
 * regenerated answer or an edited message. Messages only ever take permissions away, so forging them gains nothing.
 */
export function startTurnAt(memory: Memory, { digest, depth }: TurnPlace): void {
  const known = memory.get(places, "") ?? [];
  const same = known.find((place) => place[0] === digest);
  const [oldest] = known;
  const isBeforeAll = !same && known.length === MAX_PLACES && oldest !== undefined && depth < oldest[1];
  if (same || isBeforeAll) discardSince(memory, same?.[2] ?? 0);
  if (same) return;
  memory.set(places, "", [...(isBeforeAll ? [] : known.slice(1 - MAX_PLACES)), [digest, depth, memory.turn]]);
}
