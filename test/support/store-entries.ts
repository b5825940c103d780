import type { Json } from "../../src/json.ts";
import { memoryStore } from "../../src/state/memory-store.ts";
import type { Store, StoreWrite } from "../../src/state/store.ts";

export const put = (store: Store, ...writes: StoreWrite[]): Promise<void> => store.transact(() => writes);

export async function get(store: Store, space: string, key: string): Promise<Json | undefined> {
  let value: Json | undefined;
  await store.transact((read) => {
    value = read(space, key);
    return [];
  });
  return value;
}

/** Adds one to the key "n" of each space, in one transaction. */
export const increment = (store: Store, ...spaces: string[]): Promise<void> =>
  store.transact((read) => spaces.map((space) => ({ space, key: "n", value: Number(read(space, "n") ?? 0) + 1 })));

/** A memory store, with its entries, their size as JSON, and the characters that it has read and written. */
export function watchedStore(): { store: Store; entries(): StoreWrite[]; size(): number; traffic(): number } {
  const store = memoryStore();
  const transact = store.transact.bind(store);
  const entries = new Map<string, StoreWrite>();
  let traffic = 0;
  const count = <Value>(value: Value): Value => {
    traffic += JSON.stringify(value)?.length ?? 0;
    return value;
  };
  store.transact = (work) =>
    transact((read) => {
      const writes = count(work((space, key) => count(read(space, key))));
      for (const write of writes) {
        if (write.value === undefined) entries.delete(`${write.space} ${write.key}`);
        else entries.set(`${write.space} ${write.key}`, write);
      }
      return writes;
    });
  const all = (): StoreWrite[] => [...entries.values()];
  return { store, entries: all, size: () => JSON.stringify(all()).length, traffic: () => traffic };
}

/** What the samples in src/stores/samples hold. */
export const SAMPLE_ENTRIES: StoreWrite[] = [
  { space: "conversation:plain", key: "count", value: { spent: 2, tools: ["pay"] } },
  { space: "conversation:waiting", key: `nul\0 lone\ud800 é ${"long ".repeat(100)}`, value: "\0😀", unsettled: true },
  { space: "shared:it's \\ 100%", key: "", value: 7 },
];
