import { labelsOf } from "../labels.ts";
import { type RawSpan, type SpanContent, traceNote } from "../spans/span.ts";
import { timeOf } from "../time-of.ts";
import { nameOf } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { type Fields, fieldsOf } from "./message-format.ts";
import { readResult } from "./read-result.ts";
import { promptMessages, responseMessages, tracedResult } from "./traced-values.ts";

/** A trace or a span of the OpenAI Agents SDK, as its exporter sends it and as `toJSON()` and `export()` give it. */
export function readAgentsRecord(record: Fields): RawSpan[] | undefined {
  if (record.object !== "trace" && record.object !== "trace.span") return undefined;
  const id = nameOf(record.id);
  const trace = record.object === "trace" ? id : nameOf(record.trace_id);
  if (id === undefined || trace === undefined) throw new UnreadableError("a span has no trace id or no span id");
  if (record.object === "trace")
    return [{ ...traceNote(id, nameOf(record.group_id), labelsOf(record)), awaitsSpans: true }];
  const data = fieldsOf(record.span_data);
  const error = fieldsOf(record.error);
  return [
    {
      trace,
      id,
      parent: nameOf(record.parent_id),
      name: nameOf(data.name) ?? "",
      start: timeOf(record.started_at),
      end: timeOf(record.ended_at),
      isUnfinished: record.ended_at === null,
      attributes: {},
      events: [],
      error: record.error ? (nameOf(fieldsOf(error.data).error ?? error.message) ?? "") : undefined,
      content: contentOf(data),
    },
  ];
}

function contentOf(data: Fields): SpanContent | undefined {
  switch (data.type) {
    case "agent":
      return { kind: "agent" };
    case "function":
      return { kind: "tool", tool: data.name, id: undefined, args: data.input, result: tracedResult(data.output) };
    case "generation":
      return { kind: "model", input: promptMessages(data.input), output: responseMessages(data.output) };
    // The exporter sends only the response's id. A processor of one's own can keep the rest.
    case "response":
      return {
        kind: "model",
        input: promptMessages(data._input ?? data.input),
        output: responseMessages(data._response ?? data.response),
      };
    case "handoff": {
      if (typeof data.to_agent !== "string") return undefined;
      const tool = `transfer_to_${data.to_agent.replace(/[^a-zA-Z0-9]/g, "_")}`;
      return { kind: "tool", tool, id: undefined, args: undefined, result: readResult(""), isNameGuessed: true };
    }
    default:
      return undefined;
  }
}
