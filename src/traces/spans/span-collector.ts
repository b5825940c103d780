import { Groups } from "../input/groups.ts";
import { mergeLabels } from "../labels.ts";
import type { RecordedEvent } from "../recorded-events.ts";
import { MAX_CONVERSATION_BYTES, type Recording, TOO_LARGE } from "../recording.ts";
import { nameOf } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { eventsOfTraces } from "./events-of-traces.ts";
import { reduceSpan } from "./reduce-span.ts";
import type { RawSpan, Span } from "./span.ts";

const CONVERSATION_KEYS = ["gen_ai.conversation.id", "session.id", "traceloop.association.properties.session_id"];

interface Trace {
  conversation: string | undefined;
  namedAt: number;
  firstPrompt: number;
  /** Undefined while only its scores have come. */
  hasSpans: boolean | undefined;
}

/** Gathers the spans of a file, which come in any order, into conversations: by conversation id, else by trace. */
export class SpanCollector {
  readonly #spans = new Groups<Span>();
  readonly #traces = new Map<string, Trace>();

  get isEmpty(): boolean {
    return this.#traces.size === 0;
  }

  /** How many traces the file names, and has no spans of. */
  get tracesWithoutSpans(): number {
    let count = 0;
    for (const { hasSpans } of this.#traces.values()) if (hasSpans === false) count++;
    return count;
  }

  add(raw: RawSpan): void {
    const trace = this.#traces.get(raw.trace) ?? {
      conversation: undefined,
      namedAt: Infinity,
      firstPrompt: Infinity,
      hasSpans: undefined,
    };
    this.#traces.set(raw.trace, trace);
    if (raw.id !== "") trace.hasSpans = true;
    else if (raw.awaitsSpans) trace.hasSpans ??= false;
    const start = raw.start ?? 0;
    const conversation = CONVERSATION_KEYS.map((key) => nameOf(raw.attributes[key])).find(Boolean);
    // A subagent may have an id of its own. The span that starts first names the conversation.
    if (conversation !== undefined && start < trace.namedAt) Object.assign(trace, { conversation, namedAt: start });
    const span = reduceSpan(raw, start <= trace.firstPrompt);
    if (span.kind === "model" && span.history?.length) trace.firstPrompt = start;
    this.#spans.add(
      raw.trace,
      span,
      span.kind === "model" || span.kind === "tool" || span.labels ? JSON.stringify(span).length : 100,
    );
  }

  /** Each conversation is built on demand, so that one which is too large costs only itself. */
  *conversations(): Iterable<() => Recording | undefined> {
    const conversations = new Map<string, string[]>();
    for (const [id, { conversation }] of this.#traces) {
      const label = conversation ?? `trace ${id}`;
      const traces = conversations.get(label);
      if (traces) traces.push(id);
      else conversations.set(label, [id]);
    }
    for (const [label, traces] of conversations) yield () => this.#recording(label, traces);
  }

  close(): void {
    this.#spans.close();
  }

  #recording(label: string, traces: readonly string[]): Recording | undefined {
    const spans = this.#spans.read(traces, MAX_CONVERSATION_BYTES);
    if (!spans) throw new UnreadableError(`${label} ${TOO_LARGE}`);
    const events = eventsOfTraces(spans);
    const labels = mergeLabels(spans.flat().flatMap((span) => span.labels ?? []));
    return events.length > 0 ? { label, labels, events, lacksContent: !events.some(hasContent) } : undefined;
  }
}

function hasContent(event: RecordedEvent): boolean {
  if (event.type === "user") return false;
  if (event.type === "result") return event.call.result?.status === "returned" && event.call.result.text !== "";
  return event.text !== "" || event.calls.some(({ args }) => Object.keys(args).length > 0);
}
