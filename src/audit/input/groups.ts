import { ScratchFile } from "../scratch-file.ts";

const MEMORY_BYTES = 4 * 1024 * 1024;

/** Sorts items that arrive in any order into groups. Past a few megabytes they wait on disk. */
export class Groups<Item> {
  readonly #file = new ScratchFile();
  /** The start and end on disk of each piece of a group, in order of first appearance. */
  readonly #pieces = new Map<string, number[]>();
  readonly #held = new Map<string, { items: Item[]; bytes: number }>();
  #heldBytes = 0;

  /** `bytes` is the size of the text that the item was read from. */
  add(key: string, item: Item, bytes: number): void {
    const group = this.#held.get(key);
    if (group) {
      group.items.push(item);
      group.bytes += bytes;
    } else {
      this.#held.set(key, { items: [item], bytes });
      if (!this.#pieces.has(key)) this.#pieces.set(key, []);
    }
    this.#heldBytes += bytes;
    if (this.#heldBytes > MEMORY_BYTES) this.#spill();
  }

  keys(): IterableIterator<string> {
    return this.#pieces.keys();
  }

  bytesOf(key: string): number {
    const edges = this.#pieces.get(key) ?? [];
    return edges.reduce((sum, edge, index) => sum + (index % 2 ? edge : -edge), this.#held.get(key)?.bytes ?? 0);
  }

  itemsOf(key: string): Item[] {
    const edges = this.#pieces.get(key) ?? [];
    const pieces: Item[][] = [];
    for (let index = 0; index < edges.length; index += 2) {
      pieces.push(JSON.parse(this.#file.read(edges[index] as number, edges[index + 1] as number).toString()));
    }
    return [...pieces, this.#held.get(key)?.items ?? []].flat(1) as Item[];
  }

  close(): void {
    this.#file.close();
  }

  #spill(): void {
    const texts: string[] = [];
    let offset = this.#file.size;
    for (const [key, { items }] of this.#held) {
      const text = JSON.stringify(items);
      const end = offset + Buffer.byteLength(text);
      // `concat` makes an array of the exact size, where `push` would reserve eight times as much.
      this.#pieces.set(key, (this.#pieces.get(key) ?? []).concat(offset, end));
      texts.push(text);
      offset = end;
    }
    this.#file.append(texts.join(""));
    this.#held.clear();
    this.#heldBytes = 0;
  }
}
