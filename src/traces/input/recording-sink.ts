import { isRecord } from "../../json.ts";
import { SessionCollector } from "../claude/session-collector.ts";
import { holdsMessages, readConversationBody, readMessageList } from "../formats/conversation-body.ts";
import { readLangfuseRecord } from "../formats/langfuse.ts";
import { LangSmithRuns } from "../formats/langsmith.ts";
import type { Fields } from "../formats/message-format.ts";
import { readAgentsRecord } from "../formats/openai-agents.ts";
import { readRawSpan, spansOfResource } from "../formats/otlp.ts";
import { isMessage } from "../formats/read-messages.ts";
import { LogCollector } from "../log/log-collector.ts";
import { MAX_CONVERSATION_BYTES, type Recording, TOO_LARGE } from "../recording.ts";
import type { RawSpan } from "../spans/span.ts";
import { SpanCollector } from "../spans/span-collector.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { ApiPages } from "./api-pages.ts";
import { LIST_KEYS } from "./document-scanner.ts";
import type { Place, ValueSink } from "./value-buffer.ts";

export interface RecordingListener {
  /** `index` counts from 0 in the file. Spans and log entries are gathered from many lines, and have none. */
  recording(recording: Recording, index: number, line: number | undefined): void;
  error(message: string, line: number | undefined): void;
}

/** Lists in a page of an API's results, or in a batch that an SDK sends. */
const PAGE_KEYS = ["data", "runs", "traces", "observations", "post", "patch"];
const MAX_DEPTH = 4;
const JOIN = "If an export has several files, join them: cat FILE... | toolrail audit";

/** Tells what each value of a file is, and turns the values into conversations. */
export class RecordingSink implements ValueSink {
  readonly #listener: RecordingListener;
  readonly #spans = new SpanCollector();
  readonly #log = new LogCollector();
  readonly #sessions = new SessionCollector();
  readonly #pages = new ApiPages();
  readonly #runs = new LangSmithRuns();
  /** Messages that came one at a time, as the items of a list or the lines of a file. */
  #loose: { readonly messages: unknown[]; readonly place: Place; bytes: number } | undefined;
  #index = 0;
  #found = false;
  #failed = false;

  constructor(listener: RecordingListener) {
    this.#listener = listener;
  }

  get isEmpty(): boolean {
    return !this.#found && !this.#loose && this.#spans.isEmpty && this.#log.isEmpty && !this.#sessions.isTranscript;
  }

  value(value: unknown, place: Place, bytes: number): void {
    if (isRecord(value) && typeof value.toolrail === "number") {
      this.#attempt(place.line, place.path ?? "", () => this.#log.add(value, bytes));
      return;
    }
    if (isRecord(value) && this.#sessions.takes(value)) {
      this.#attempt(place.line, place.path ?? "", () => this.#sessions.add(value));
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
    for (const read of this.#runs.end()) this.#attempt(undefined, "", () => this.#addSpans(read()));
    if (!this.#found) this.#index = 0;
    for (const collector of [this.#spans, this.#log, this.#sessions])
      for (const build of collector.conversations()) this.#attempt(undefined, "", build);
    for (const gap of this.#pages.gaps)
      this.#listener.error(`${gap}, so calls may be missing. Fetch the rest. ${JOIN}`, undefined);
    const missing = this.#spans.tracesWithoutSpans;
    if (missing > 0)
      this.#listener.error(`${missing} of its traces came without their spans or observations. ${JOIN}`, undefined);
    if (this.#found || this.#failed || missing > 0 || this.#sessions.isTranscript) return;
    const spansOnly = `none of its spans is a model or tool call in a known form. ${JOIN}`;
    this.#listener.error(this.#spans.isEmpty ? "it holds no conversation" : spansOnly, undefined);
  }

  close(): void {
    for (const collector of [this.#spans, this.#log, this.#sessions]) collector.close();
  }

  #read(value: unknown, place: Place, path: string, depth = 0): void {
    const lists = isRecord(value)
      ? listsIn(value)
      : Array.isArray(value) && value.length > 0 && !value.some(isMessage)
        ? [["", value] as const]
        : [];
    if (lists.length === 0 || depth >= MAX_DEPTH) {
      this.#attempt(place.line, path, () =>
        Array.isArray(value) ? readMessageList(value, "") : this.#readObject(value),
      );
      return;
    }
    if (isRecord(value)) this.#pages.add(value);
    for (const [key, items] of lists) {
      const name = [path, key].filter(Boolean).join(".");
      for (const [index, item] of items.entries()) this.#read(item, place, `${name}[${index}]`, depth + 1);
    }
  }

  #readObject(value: unknown): Recording | undefined {
    if (!isRecord(value))
      throw new UnreadableError(`expected a conversation, and found ${value === null ? "null" : `a ${typeof value}`}`);
    // These come first, since their `input` would pass for a request body.
    const traced = Array.isArray(value.messages)
      ? undefined
      : (readAgentsRecord(value) ?? this.#runs.read(value) ?? readLangfuseRecord(value));
    if (traced) return this.#addSpans(traced);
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

  #addSpans(spans: readonly RawSpan[]): undefined {
    for (const span of spans) this.#spans.add(span);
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

/** The lists of recordings in an object, each with its key. */
function listsIn(value: Fields): (readonly [string, unknown[]])[] {
  const streamed = LIST_KEYS.find((key) => Array.isArray(value[key]));
  if (streamed) return [[streamed, value[streamed] as unknown[]]];
  const keys = PAGE_KEYS.filter((key) => Array.isArray(value[key]));
  const isPage = keys.length > 0 && !holdsMessages(value) && !("trace" in value || "timestamp" in value);
  return isPage ? keys.map((key) => [key, value[key] as unknown[]]) : [];
}

function unknownFormat(value: Fields): string {
  const keys = Object.keys(value)
    .slice(0, 6)
    .map((key) => JSON.stringify(key.slice(0, 40)));
  const found = keys.length > 0 ? `an object with ${keys.join(", ")}` : "an empty object";
  return `unknown format: expected a list of messages, an object with "messages", spans, traces, a transcript or a decision log, and found ${found}`;
}
