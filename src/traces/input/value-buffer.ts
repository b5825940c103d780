import { errorMessage } from "../../json.ts";
import { MAX_CONVERSATION_BYTES, TOO_LARGE } from "../recording.ts";

export interface Place {
  readonly line: number;
  /** The place in a list, such as `simulations[3]`, since a whole file can be one line. */
  readonly path?: string;
}

/** Takes the values of a file one at a time. */
export interface ValueSink {
  value(value: unknown, place: Place, bytes: number): void;
  /** The list that the last values came from has ended. */
  endList(): void;
  error(message: string, place: Place): void;
}

/** Collects the bytes of one JSON value across chunks, up to the limit for a conversation. */
export class ValueBuffer {
  #parts: Buffer[] = [];
  #bytes = 0;

  add(part: Buffer): void {
    this.#bytes += part.length;
    if (this.#bytes > MAX_CONVERSATION_BYTES) this.#parts = [];
    else this.#parts.push(part);
  }

  /** For the end of a chunk, whose memory will be used again. */
  addCopy(part: Buffer): void {
    this.add(Buffer.from(part));
  }

  clear(): void {
    this.#parts = [];
    this.#bytes = 0;
  }

  /** Parses what was added, which began at `start`, and hands it on. Blank text is no value. */
  flush(sink: ValueSink, start: Place): void {
    const bytes = this.#bytes;
    const text = (this.#parts.length === 1 ? (this.#parts[0] as Buffer) : Buffer.concat(this.#parts)).toString();
    this.clear();
    if (bytes > MAX_CONVERSATION_BYTES) {
      sink.error(`this value ${TOO_LARGE}`, start);
      return;
    }
    // Byte order marks count as space here: files joined with `cat` have them in the middle.
    const json = text.trimStart();
    if (json === "") return;
    const place = json.length === text.length ? start : after(start, text.slice(0, text.length - json.length));
    let value: unknown;
    try {
      value = JSON.parse(json);
    } catch (error) {
      const message = errorMessage(error);
      const reason = message.replace(/(?: in JSON)? at position \d+.*| is not valid JSON$/s, "").replace(/\s+/g, " ");
      sink.error(`not valid JSON: ${reason}`, after(place, json.slice(0, offsetOfError(message, json))));
      return;
    }
    sink.value(value, place, bytes);
  }
}

function after(place: Place, text: string): Place {
  return { ...place, line: place.line + text.split("\n").length - 1 };
}

/** V8 gives either a position, or the ten characters on each side of it. */
function offsetOfError(message: string, json: string): number {
  const position = /at position (\d+)/.exec(message)?.[1];
  if (position !== undefined) return Number(position);
  const excerpt = /, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message)?.[1];
  return excerpt === undefined ? 0 : Math.max(0, json.indexOf(excerpt) + 10);
}
