import { ScratchFile } from "../scratch-file.ts";

/** Small enough that the items held die young, which keeps the heap from growing. */
const MEMORY_BYTES = 256 * 1024;
/** A piece on disk starts with the offset of its group's previous piece, and its own length. */
const HEADER_BYTES = 12;
const NO_PIECE = -1;

/** Sorts items that arrive in any order into groups. They wait on disk, and a group takes one number in memory. */
export class Groups<Item> {
  readonly #file = new ScratchFile();
  /** In order of first appearance. */
  readonly #lastPiece = new Map<string, number>();
  #held = new Map<string, { items: Item[]; bytes: number }>();
  #heldBytes = 0;

  /** `bytes` is the size of the text that the item was read from. */
  add(key: string, item: Item, bytes: number): void {
    const group = this.#held.get(key);
    if (group) {
      group.items.push(item);
      group.bytes += bytes;
    } else {
      this.#held.set(key, { items: [item], bytes });
      if (!this.#lastPiece.has(key)) this.#lastPiece.set(key, NO_PIECE);
    }
    this.#heldBytes += bytes;
    if (this.#heldBytes > MEMORY_BYTES) this.#spill();
  }

  keys(): IterableIterator<string> {
    return this.#lastPiece.keys();
  }

  /** The items of each of these groups. Undefined if together they are larger than `maxBytes`. */
  read(keys: readonly string[], maxBytes: number): Item[][] | undefined {
    const pieces = keys.map((key) => this.#piecesOf(key));
    const heldBytes = keys.reduce((sum, key) => sum + (this.#held.get(key)?.bytes ?? 0), 0);
    if (pieces.flat().reduce((sum, { start, end }) => sum + end - start, heldBytes) > maxBytes) return undefined;
    return keys.map((key, index) => [
      ...(pieces[index] ?? []).flatMap(({ start, end }): Item[] => JSON.parse(this.#file.read(start, end).toString())),
      ...(this.#held.get(key)?.items ?? []),
    ]);
  }

  close(): void {
    this.#file.close();
  }

  #piecesOf(key: string): { start: number; end: number }[] {
    const pieces = [];
    for (let offset = this.#lastPiece.get(key) ?? NO_PIECE; offset !== NO_PIECE; ) {
      const start = offset + HEADER_BYTES;
      const header = this.#file.read(offset, start);
      pieces.push({ start, end: start + header.readUInt32LE(8) });
      offset = header.readDoubleLE(0);
    }
    return pieces.reverse();
  }

  #spill(): void {
    for (const [key, { items }] of this.#held) {
      const piece = Buffer.from(JSON.stringify(items));
      const header = Buffer.allocUnsafe(HEADER_BYTES);
      header.writeDoubleLE(this.#lastPiece.get(key) ?? NO_PIECE, 0);
      header.writeUInt32LE(piece.length, 8);
      this.#lastPiece.set(key, this.#file.size);
      this.#file.append(header);
      this.#file.append(piece);
    }
    this.#held = new Map();
    this.#heldBytes = 0;
  }
}
