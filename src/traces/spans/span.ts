import type { Stop } from "../../runtime/stop-reason.ts";
import type { Fields } from "../formats/message-format.ts";
import type { Label } from "../labels.ts";
import type { RecordedCall, RecordedEvent, RecordedResult } from "../recorded-events.ts";
import type { LooseResult } from "../transcript.ts";

/** A span from any exporter, with flat attributes. */
export interface RawSpan {
  readonly trace: string;
  readonly id: string;
  readonly parent: string | undefined;
  readonly name: string;
  readonly start: number | undefined;
  readonly end: number | undefined;
  readonly attributes: Fields;
  readonly events: readonly { readonly name: string; readonly attributes: Fields }[];
  /** The status message, if the status is an error. */
  readonly error: string | undefined;
  /** What it is, where its format says so and no convention has to. */
  readonly content?: SpanContent | undefined;
  readonly isUnfinished?: boolean;
  /** Of its trace. */
  readonly labels?: LabelList | undefined;
  /** It stands for a trace whose spans must be elsewhere in the file. */
  readonly awaitsSpans?: boolean;
}

type LabelList = readonly (readonly [string, Label])[];

/** What a platform records of a whole trace, as a span of that trace. It has no id. */
export function traceNote(trace: string, conversation: string | undefined, labels: LabelList): RawSpan {
  const times = { start: undefined, end: undefined };
  const attributes = { "session.id": conversation };
  return { trace, id: "", parent: undefined, name: "", ...times, attributes, events: [], error: undefined, labels };
}

/** What a convention says that a span is. Messages are in any format that `readMessages` knows. */
export type SpanContent =
  | { readonly kind: "agent" }
  | { readonly kind: "model"; readonly input: unknown[]; readonly output: unknown[]; readonly isBlock?: boolean }
  | {
      readonly kind: "tool";
      readonly tool: unknown;
      readonly id: unknown;
      readonly args: unknown;
      readonly result: RecordedResult;
      readonly isNameGuessed?: boolean;
    };

interface SpanPlace {
  readonly id: string;
  readonly parent: string | undefined;
  readonly start: number | undefined;
  readonly end: number | undefined;
  readonly labels?: LabelList | undefined;
}

export interface ModelSpan extends SpanPlace {
  readonly kind: "model";
  /** Undefined if content was not captured. */
  readonly response: { readonly text: string; readonly calls: RecordedCall[]; readonly stop: Stop } | undefined;
  /** What the prompt ended with: a user's message, or results. */
  readonly user: string | undefined;
  readonly results: readonly LooseResult[];
  /** The whole prompt, kept only where it may be the first of its trace. */
  readonly history: readonly RecordedEvent[] | undefined;
  /** It holds one block of a response. */
  readonly isBlock?: boolean | undefined;
}

export interface ToolSpan extends SpanPlace {
  readonly kind: "tool";
  readonly tool: string;
  readonly callId: string | undefined;
  readonly args: Fields | undefined;
  /** Undefined if it never ended. */
  readonly result: RecordedResult | undefined;
  /** The name is a default, so the model's response has the last word. */
  readonly isNameGuessed?: boolean | undefined;
}

/** The little of a span that an audit needs. */
export type Span = ModelSpan | ToolSpan | (SpanPlace & { readonly kind: "agent" | "other" });

export const startOf = (span: Span): number => span.start ?? 0;
export const endOf = (span: Span): number => span.end ?? startOf(span);
