import { type Memory, table } from "./memory.ts";

/** The clock from which each evidence table has seen every call. One that an edit left out has missed some. */
const watched = table<Readonly<Record<string, number>>>("watched", "prohibits");

/** The note last found to be current. A step checks it when it opens and when it closes. */
let current: { readonly since: object; readonly ids: readonly string[] } | undefined;

/** Notes that the policy in force keeps just these tables. Those that are new to it count from `clock`. */
export function watchTables(memory: Memory, ids: readonly string[], clock: number): void {
  const since = memory.get(watched, "");
  if (current?.ids === ids && current.since === since) return;
  if (since && Object.keys(since).length === ids.length && ids.every((id) => since[id] !== undefined)) {
    current = { since, ids };
    return;
  }
  // Format 1 kept no such note, and its evidence stands.
  memory.set(watched, "", Object.fromEntries(ids.map((id) => [id, since ? (since[id] ?? clock) : 0])));
}

export function isWatchedSince(memory: Memory, id: string, step: number): boolean {
  const since = memory.get(watched, "");
  return !since || step >= (since[id] ?? Number.POSITIVE_INFINITY);
}
