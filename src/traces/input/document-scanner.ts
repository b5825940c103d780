import { ValueBuffer, type ValueSink } from "./value-buffer.ts";

/** Keys of a top-level object whose lists are read an item at a time. */
export const LIST_KEYS: readonly string[] = [
  "simulations",
  "conversations",
  "resourceSpans",
  "resource_spans",
  "batches",
  "spans",
];

const ENDS_WITH_LIST_KEY = new RegExp(`"(${LIST_KEYS.join("|")})"\\s*:\\s*$`);
const TAIL_BYTES = 64;
const [NEWLINE, QUOTE, COMMA, BACKSLASH] = [0x0a, 0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/**
 * Finds where the items of one JSON document begin and end, so that a list of any size is parsed an item at a time
 * and a bad item costs only itself. A document that is not a list, and holds none under a known key, is one item.
 */
export class DocumentScanner {
  line: number;
  /** A string ran into the end of its line. What follows can't be told apart from the rest of the document. */
  broken = false;
  readonly firstLine: number;
  readonly #sink: ValueSink;
  readonly #item = new ValueBuffer();
  #itemLine: number;
  #depth = 0;
  #inString = false;
  #escaped = false;
  #list: { readonly name: string; readonly depth: number; index: number } | undefined;
  #hadList = false;
  #tail = "";

  constructor(sink: ValueSink, line: number) {
    this.#sink = sink;
    this.line = this.firstLine = this.#itemLine = line;
  }

  /** The first chunk starts with the opening bracket. Returns the offset at which the document ends, if it does. */
  write(chunk: Buffer): number | undefined {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      if (this.#inString) {
        at = this.#skipString(chunk, at);
        if (this.broken) return at;
        continue;
      }
      const byte = chunk[at];
      if (byte === QUOTE) this.#inString = true;
      else if (byte === NEWLINE) this.line++;
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        this.#depth++;
        if (byte === OPEN_LIST && !this.#list && this.#opensList(chunk, at)) start = at + 1;
      } else if (byte === COMMA || byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
        if (this.#list?.depth === this.#depth) {
          this.#endItem(chunk.subarray(start, at), byte !== COMMA);
          start = at + 1;
        }
        if (byte !== COMMA && --this.#depth === 0) {
          this.#item.add(chunk.subarray(start, at + 1));
          if (!this.#hadList) this.#item.flush(this.#sink, { line: this.firstLine });
          return at + 1;
        }
      }
    }
    this.#item.addCopy(chunk.subarray(start));
    this.#tail = this.#tailOf(chunk, chunk.length);
    return undefined;
  }

  /** Reports a document that will not be finished, at the item it stopped in. */
  abandon(message: string, line: number): void {
    this.#sink.error(message, { line, path: this.#list && `${this.#list.name}[${this.#list.index}]` });
    this.#sink.endList();
  }

  /** Returns the offset of the closing quote, or the end of the chunk. */
  #skipString(chunk: Buffer, from: number): number {
    let at = from;
    let escaped = this.#escaped;
    for (; at < chunk.length; at++) {
      const byte = chunk[at];
      if (byte === NEWLINE) {
        this.broken = true;
        break;
      }
      if (escaped) escaped = false;
      else if (byte === BACKSLASH) escaped = true;
      else if (byte === QUOTE) {
        this.#inString = false;
        break;
      }
    }
    this.#escaped = escaped;
    return at;
  }

  #opensList(chunk: Buffer, at: number): boolean {
    if (this.#depth > 2) return false;
    const name = this.#depth === 1 ? "" : ENDS_WITH_LIST_KEY.exec(this.#tailOf(chunk, at))?.[1];
    if (name === undefined) return false;
    this.#list = { name, depth: this.#depth, index: 0 };
    this.#hadList = true;
    this.#item.clear();
    this.#itemLine = this.line;
    return true;
  }

  #endItem(lastPart: Buffer, endsList: boolean): void {
    if (!this.#list) return;
    this.#item.add(lastPart);
    this.#item.flush(this.#sink, { line: this.#itemLine, path: `${this.#list.name}[${this.#list.index++}]` });
    this.#itemLine = this.line;
    if (!endsList) return;
    this.#list = undefined;
    this.#sink.endList();
  }

  #tailOf(chunk: Buffer, end: number): string {
    return (this.#tail + chunk.toString("latin1", Math.max(0, end - TAIL_BYTES), end)).slice(-TAIL_BYTES);
  }
}
