import type { Json } from "../../src/json.ts";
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

/** What the samples in src/stores/samples hold. */
export const SAMPLE_ENTRIES: StoreWrite[] = [
  { space: "conversation:plain", key: "count", value: { spent: 2, tools: ["pay"] } },
  { space: "conversation:waiting", key: `nul\0 lone\ud800 é ${"long ".repeat(100)}`, value: "\0😀", unsettled: true },
  { space: "shared:it's \\ 100%", key: "", value: 7 },
];
