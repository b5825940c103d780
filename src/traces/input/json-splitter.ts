import { parseJsonOrText } from "../../json.ts";
import { DocumentScanner } from "./document-scanner.ts";
import { ValueBuffer, type ValueSink } from "./value-buffer.ts";

const NEWLINE = 0x0a;
/** How much is looked at to tell JSON Lines from a document. */
const WINDOW_BYTES = 256 * 1024;
const WINDOW_LINES = 12;
const SPACE_OR_BYTE_ORDER_MARK = new Set([0x09, NEWLINE, 0x0d, 0x20, 0xef, 0xbb, 0xbf]);

/** Splits bytes into JSON values: one a line, or the items of one document after another. */
export class JsonSplitter {
  /** Nothing more can be read from this file. */
  stopped = false;
  readonly #sink: ValueSink;
  readonly #lineBuffer = new ValueBuffer();
  #line = 1;
  #byLine = false;
  #document: DocumentScanner | undefined;
  #undecided: Buffer | undefined;

  constructor(sink: ValueSink) {
    this.#sink = sink;
  }

  write(chunk: Buffer): void {
    this.#consume(this.#undecided ? Buffer.concat([this.#undecided, chunk]) : chunk, false);
  }

  end(): void {
    if (this.#undecided) this.#consume(this.#undecided, true);
    if (this.#byLine) this.#lineBuffer.flush(this.#sink, { line: this.#line });
    this.#document?.abandon("not valid JSON: the file ends before its brackets close", this.#document.line);
  }

  #consume(chunk: Buffer, isLast: boolean): void {
    this.#undecided = undefined;
    let rest: Buffer | undefined = chunk;
    while (rest?.length && !this.stopped) {
      if (this.#byLine) rest = this.#readLines(rest);
      else if (this.#document) rest = this.#readDocument(this.#document, rest);
      else rest = this.#decide(rest, isLast);
    }
  }

  #decide(chunk: Buffer, isLast: boolean): Buffer | undefined {
    let start = 0;
    for (; SPACE_OR_BYTE_ORDER_MARK.has(chunk[start] ?? 0); start++) if (chunk[start] === NEWLINE) this.#line++;
    const rest = chunk.subarray(start);
    if (rest.length < WINDOW_BYTES && !isLast) {
      this.#undecided = Buffer.from(rest);
      return undefined;
    }
    if (rest.length === 0) return undefined;
    if (rest.subarray(0, 16).includes(0)) {
      this.#stop("this is not UTF-8 text. Unpack it if it is compressed, and save it as UTF-8 if it is UTF-16");
    } else if (startsValue(rest.toString("latin1", 0, 1)) && !looksLikeLines(rest, isLast)) {
      this.#document = new DocumentScanner(this.#sink, this.#line);
    } else this.#byLine = true;
    return rest;
  }

  #readLines(chunk: Buffer): undefined {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.#lineBuffer.add(chunk.subarray(start, end));
      this.#lineBuffer.flush(this.#sink, { line: this.#line++ });
      start = end + 1;
    }
    if (start < chunk.length) this.#lineBuffer.addCopy(chunk.subarray(start));
    return undefined;
  }

  #readDocument(document: DocumentScanner, chunk: Buffer): Buffer | undefined {
    const end = document.write(chunk);
    if (end === undefined) return undefined;
    this.#document = undefined;
    this.#line = document.line;
    // A first line too long for the window is read as a document, but the file is JSON Lines after all.
    this.#byLine = document.line === document.firstLine;
    if (document.broken) {
      this.stopped = !this.#byLine;
      const loss = this.stopped ? ", so the rest of the file was not read" : "";
      document.abandon(`not valid JSON: a string is not closed${loss}`, document.line);
    }
    return chunk.subarray(end);
  }

  #stop(message: string): void {
    this.#sink.error(message, { line: this.#line });
    this.stopped = true;
  }
}

function startsValue(text: string): boolean {
  return text.startsWith("{") || text.startsWith("[");
}

/** Inside one document, a whole value on a line is never followed by another, nor by the end of the file. */
function looksLikeLines(bytes: Buffer, isLast: boolean): boolean {
  const window = bytes.subarray(0, WINDOW_BYTES);
  const lines: string[] = [];
  let start = 0;
  while (start < window.length && lines.length < WINDOW_LINES) {
    const newline = window.indexOf(NEWLINE, start);
    const end = newline === -1 ? window.length : newline;
    const line = window.toString("utf8", start, end).trim();
    if (line !== "") lines.push(line);
    start = end + 1;
  }
  const sawEnd = isLast && start >= bytes.length;
  return lines.some((line, index) => {
    const next = lines[index + 1];
    const standsAlone = next === undefined ? sawEnd && index > 0 : index === 0 || !/^[,\]}]/.test(next);
    return standsAlone && startsValue(line) && /[\]}]$/.test(line) && typeof parseJsonOrText(line) === "object";
  });
}
