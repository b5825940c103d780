import { isRecord } from "../../json.ts";
import { labelsOf } from "../labels.ts";
import type { RawSpan } from "../spans/span.ts";
import { flatten } from "../spans/unflatten.ts";
import { timeOf } from "../time-of.ts";
import { nameOf } from "../transcript.ts";
import { type Fields, fieldsOf, listOf } from "./message-format.ts";

/** The spans of one resource of an OTLP export. Tempo still uses the field's first name. */
export function spansOfResource(value: Fields): Fields[] | undefined {
  const scopes = value.scopeSpans ?? value.scope_spans ?? value.instrumentationLibrarySpans;
  if (scopes === undefined) return isRecord(value.resource) && Object.keys(value).length === 1 ? [] : undefined;
  return listOf(scopes, "scopeSpans").flatMap((scope) => listOf(scope.spans, "spans"));
}

/** Reads a span of OTLP, of a flat list, of the Python or JavaScript SDK's console exporter, or of Phoenix. */
export function readRawSpan(span: Fields): RawSpan | undefined {
  const context = fieldsOf(span.context ?? span.spanContext ?? span._spanContext);
  const trace = idOf(span.traceId ?? span.trace_id ?? context.trace_id ?? context.traceId ?? span["context.trace_id"]);
  const id = idOf(
    span.spanId ?? span.span_id ?? context.span_id ?? context.spanId ?? span["context.span_id"] ?? span.id,
  );
  if (trace === undefined || id === undefined) return undefined;
  const parent = span.parentSpanId ?? span.parent_span_id ?? span.parent_id ?? span.parentId;
  const start = timeOf(
    span.startTimeUnixNano ?? span.start_time_unix_nano ?? span.start_time ?? span.startTime ?? span.timestamp,
  );
  const end = timeOf(span.endTimeUnixNano ?? span.end_time_unix_nano ?? span.end_time ?? span.endTime);
  const attributes = attributesOf(span.attributes ?? columnsOf(span));
  attributes["openinference.span.kind"] ??= span.span_kind;
  const parentId = idOf(parent ?? fieldsOf(span.parentSpanContext).spanId);
  return {
    trace,
    id,
    parent: parentId,
    name: nameOf(span.name) ?? "",
    start,
    end: end ?? (start !== undefined && typeof span.duration === "number" ? start + span.duration / 1e3 : start),
    attributes,
    events: listOf(span.events ?? span.span_events, "events").map((event) => ({
      name: nameOf(event.name ?? event.event_name) ?? "",
      attributes: attributesOf(event.attributes),
    })),
    error: errorOf(span),
    labels: parentId === undefined ? labelsOf(attributes) : undefined,
  };
}

function idOf(value: unknown): string | undefined {
  const id = nameOf(value);
  return id?.endsWith("=") ? Buffer.from(id, "base64").toString("hex") : id?.replace(/^0x/, "").toLowerCase();
}

function errorOf(span: Fields): string | undefined {
  const status = fieldsOf(span.status);
  const code = status.code ?? status.status_code ?? span.status_code ?? span.status;
  if (code !== 2 && !(typeof code === "string" && /ERROR$/i.test(code))) return undefined;
  return nameOf(status.message ?? status.description ?? span.status_message) ?? "";
}

/** A data frame has a column for each attribute. */
function columnsOf(span: Fields): Fields {
  const columns = Object.entries(span).filter(([key]) => key.startsWith("attributes."));
  return Object.fromEntries(columns.map(([key, value]) => [key.slice("attributes.".length), value]));
}

function attributesOf(attributes: unknown): Fields {
  return Array.isArray(attributes) ? fromKeyValues(attributes) : flatten(fieldsOf(attributes));
}

function fromKeyValues(pairs: unknown): Fields {
  return Object.fromEntries(listOf(pairs, "attributes").map(({ key, value }) => [key, fromAnyValue(value)]));
}

function fromAnyValue(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const integer = value.intValue ?? value.int_value;
  const list = value.arrayValue ?? value.array_value;
  const map = value.kvlistValue ?? value.kvlist_value;
  if (integer !== undefined) return Number(integer);
  if (isRecord(list)) return listOf(list.values, "values").map(fromAnyValue);
  return isRecord(map) ? fromKeyValues(map.values) : Object.values(value)[0];
}
