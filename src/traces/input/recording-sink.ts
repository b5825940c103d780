import { isRecord } from "../../json.ts";
import { readConversationBody, readMessageList } from "../formats/conversation-body.ts";
import type { Fields } from "../formats/message-format.ts";
import { readRawSpan, spansOfResource } from "../formats/otlp.ts";
import { isMessage } from "../formats/read-messages.ts";
import { LogCollector } from "../log/log-collector.ts";
import { MAX_CONVERSATION_BYTES, type Recording, TOO_LARGE } from "../recording.ts";
import { SpanCollector } from "../spans/span-collector.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { LIST_KEYS } from "./document-scanner.ts";
import type { Place, ValueSink } from "./value-buffer.ts";

export interface RecordingListener {
  /** `index` counts from 0 in the file. Spans and log entries are gathered from many lines, and have none. */
  recording(recording: Recording, index: number, line: number | undefined): void;
  error(message: string, line: number | undefined): void;
}

/** Tells what each value of a file is, and turns the values into conversations. */
export class RecordingSink implements ValueSink {
  readonly #listener: RecordingListener;
  readonly #spans = new SpanCollector();
  readonly #log = new LogCollector();
  /** Messages that came one at a time, as the items of a list or the lines of a file. */
  #loose: { readonly messages: unknown[]; readonly place: Place; bytes: number } | undefined;
  #index = 0;
  #found = false;
  #failed = false;

  constructor(listener: RecordingListener) {
    this.#listener = listener;
  }

  get isEmpty(): boolean {
    return !this.#found && !this.#loose && this.#spans.isEmpty && this.#log.isEmpty;
  }

  value(value: unknown, place: Place, bytes: number): void {
    if (isRecord(value) && typeof value.toolrail === "number") {
      this.#attempt(place.line, place.path ?? "", () => this.#log.add(value, bytes));
      return;
    }
    if (!isMessage(value) || Array.isArray(value.messages)) {
      this.#read(value, place, place.path ?? "");
      return;
    }
    this.#loose ??= { messages: [], place, bytes: 0 };
    this.#loose.bytes += bytes;
    if (this.#loose.bytes <= MAX_CONVERSATION_BYTES) this.#loose.messages.push(value);
  }

  endList(): void {
    const loose = this.#loose;
    if (!loose) return;
    this.#loose = undefined;
    this.#attempt(loose.place.line, "", () => {
      if (loose.bytes > MAX_CONVERSATION_BYTES) throw new UnreadableError(`this list of messages ${TOO_LARGE}`);
      return readMessageList(loose.messages, "");
    });
  }

  error(message: string, { line, path }: Partial<Place>): void {
    this.#failed = true;
    // A conversation that can't be read keeps its number, so that mending it renumbers no other.
    if (!this.#loose) this.#index++;
    this.#listener.error(path ? `${path}: ${message}` : message, line);
  }

  end(): void {
    this.endList();
    if (!this.#found) this.#index = 0;
    for (const build of this.#spans.conversations()) this.#attempt(undefined, "", build);
    for (const build of this.#log.conversations()) this.#attempt(undefined, "", build);
    if (this.#found || this.#failed) return;
    const spansOnly = "none of its spans is a model or tool call of OpenTelemetry GenAI or OpenInference";
    this.#listener.error(this.#spans.isEmpty ? "it holds no conversation" : spansOnly, undefined);
  }

  close(): void {
    this.#spans.close();
    this.#log.close();
  }

  #read(value: unknown, place: Place, path: string, depth = 0): void {
    const list = isRecord(value) ? LIST_KEYS.find((key) => Array.isArray(value[key])) : undefined;
    const items = isRecord(value) && list ? value[list] : value;
    if (Array.isArray(items) && depth < 4 && (list || (items.length > 0 && !items.some(isMessage)))) {
      const name = list && path ? `${path}.${list}` : (list ?? path);
      for (const [index, item] of items.entries()) this.#read(item, place, `${name}[${index}]`, depth + 1);
    } else {
      this.#attempt(place.line, path, () =>
        Array.isArray(items) ? readMessageList(items, "") : this.#readObject(items),
      );
    }
  }

  #readObject(value: unknown): Recording | undefined {
    if (!isRecord(value))
      throw new UnreadableError(`expected a conversation, and found ${value === null ? "null" : `a ${typeof value}`}`);
    const recording = readConversationBody(value);
    if (recording) return recording;
    const spans = spansOfResource(value);
    for (const fields of spans ?? [value]) {
      const span = readRawSpan(fields);
      if (!span) throw new UnreadableError(spans ? "a span has no trace id or no span id" : unknownFormat(value));
      this.#spans.add(span);
    }
    return undefined;
  }

  #attempt(line: number | undefined, path: string, read: () => Recording | undefined): void {
    let recording: Recording | undefined;
    try {
      recording = read();
    } catch (error) {
      if (error instanceof UnreadableError) this.error(error.message, { line, path });
      else if (error instanceof RangeError) this.error("this value is nested too deeply", { line, path });
      else throw error;
    }
    if (!recording) return;
    this.#found = true;
    this.#listener.recording(recording, this.#index++, line);
  }
}

function unknownFormat(value: Fields): string {
  const keys = Object.keys(value)
    .slice(0, 6)
    .map((key) => JSON.stringify(key.slice(0, 40)));
  const found = keys.length > 0 ? `an object with ${keys.join(", ")}` : "an empty object";
  return `unknown format: expected a list of messages, an object with "messages", spans or a decision log, and found ${found}`;
}
