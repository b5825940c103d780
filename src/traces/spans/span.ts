import type { Stop } from "../../runtime/stop-reason.ts";
import type { Fields } from "../formats/message-format.ts";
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
}

/** What a convention says that a span is. Messages are in any format that `readMessages` knows. */
export type SpanContent =
  | { readonly kind: "agent" }
  | { readonly kind: "model"; readonly input: unknown[]; readonly output: unknown[] }
  | {
      readonly kind: "tool";
      readonly tool: unknown;
      readonly id: unknown;
      readonly args: unknown;
      readonly result: RecordedResult;
    };

interface SpanPlace {
  readonly id: string;
  readonly parent: string | undefined;
  readonly start: number | undefined;
  readonly end: number | undefined;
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
}

export interface ToolSpan extends SpanPlace {
  readonly kind: "tool";
  readonly tool: string;
  readonly callId: string | undefined;
  readonly args: Fields | undefined;
  readonly result: RecordedResult;
}

/** The little of a span that an audit needs. */
export type Span = ModelSpan | ToolSpan | (SpanPlace & { readonly kind: "agent" | "other" });
