import type { Json } from "../json.ts";
import { entryId } from "../state/store.ts";

const GENERATION_LENGTH = 8_000_000;

/** The entries that this process last read or wrote, as JSON text. They are guesses: the database checks each one. */
export class EntryCache {
  private young = new Map<string, string>();
  private old = new Map<string, string>();
  private length = 0;

  /** Null if it is not known to exist. */
  get(space: string, key: string): string | null {
    const id = entryId(space, key);
    const young = this.young.get(id);
    if (young !== undefined) return young;
    const old = this.old.get(id) ?? null;
    if (old !== null) this.set(space, key, old);
    return old;
  }

  set(space: string, key: string, text: string | null): void {
    const id = entryId(space, key);
    const last = this.young.get(id);
    if (last !== undefined) this.length -= id.length + last.length;
    this.old.delete(id);
    if (text === null) {
      this.young.delete(id);
      return;
    }
    this.young.set(id, text);
    this.length += id.length + text.length;
    if (this.length > GENERATION_LENGTH) [this.old, this.young, this.length] = [this.young, new Map(), 0];
  }
}

export function parseEntry(text: string | null): Json | undefined {
  return text === null ? undefined : JSON.parse(text);
}
