import { isRecord } from "../../json.ts";
import { labelsOf } from "../labels.ts";
import { type RawSpan, type SpanContent, traceNote } from "../spans/span.ts";
import { flatten } from "../spans/unflatten.ts";
import { timeOf } from "../time-of.ts";
import { nameOf } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { isResponseBlock } from "./langsmith.ts";
import { type Fields, fieldsOf } from "./message-format.ts";
import { parsed, promptMessages, responseMessages, tracedArguments, tracedResult } from "./traced-values.ts";

const TYPES = /^(?:span|generation|event|agent|tool|chain|retriever|evaluator|embedding|guardrail)$/i;
const ATTRIBUTE = "attributes.";

/** The spans in an observation, a trace or a score: of the API or the UI in camel case, of blob storage in snake case. */
export function readLangfuseRecord(record: Fields): RawSpan[] | undefined {
  if (isObservation(record)) return [readObservation(record)];
  if ("dataType" in record || "data_type" in record) return "value" in record ? readScore(record) : undefined;
  if (isRecord(record.trace) && Array.isArray(record.observations)) {
    const { trace, observations, scores = trace.scores } = record;
    return readTrace({ ...trace, observations, scores });
  }
  const isOfLangfuse = ["observations", "bookmarked", "htmlPath"].some((key) => key in record);
  return isOfLangfuse && "id" in record && "timestamp" in record && !record.messages ? readTrace(record) : undefined;
}

function isObservation(record: Fields): boolean {
  const { type } = record;
  const hasTrace = "traceId" in record || "trace_id" in record;
  return (
    typeof type === "string" &&
    hasTrace &&
    ("startTime" in record || "start_time" in record) &&
    !record.attributes &&
    TYPES.test(type)
  );
}

function readTrace(trace: Fields): RawSpan[] {
  const id = nameOf(trace.id);
  if (id === undefined) throw new UnreadableError("a Langfuse trace has no id");
  const listed = Array.isArray(trace.observations) ? trace.observations : undefined;
  const scores = Array.isArray(trace.scores) ? trace.scores.filter(isRecord) : [];
  const labels = labelsOf({ ...trace, metadata: parsed(trace.metadata), input: null, output: null });
  const note = traceNote(id, nameOf(trace.sessionId ?? trace.session_id), labels);
  return [
    { ...note, awaitsSpans: listed?.length !== 0 },
    ...scores.flatMap((score) => readScore({ ...score, traceId: id })),
    ...(listed ?? []).filter(isRecord).map((observation) => readObservation({ ...observation, traceId: id })),
  ];
}

function readScore(score: Fields): RawSpan[] {
  const [trace, name] = [nameOf(score.traceId ?? score.trace_id), nameOf(score.name)];
  if (trace === undefined || name === undefined) return [];
  const isCategory = (score.dataType ?? score.data_type) === "CATEGORICAL";
  const value = isCategory ? (score.stringValue ?? score.string_value ?? score.value) : score.value;
  return [traceNote(trace, undefined, labelsOf({ [name]: value }))];
}

/** As the span that Langfuse's SDKs send for it. What came in over OpenTelemetry keeps its attributes in `metadata`. */
function readObservation(observation: Fields): RawSpan {
  const [trace, id] = [nameOf(observation.traceId ?? observation.trace_id), nameOf(observation.id)];
  if (trace === undefined || id === undefined)
    throw new UnreadableError("a Langfuse observation has no id or no trace id");
  const metadata = flatten(fieldsOf(parsed(observation.metadata)));
  const kept = Object.entries(metadata).filter(([key]) => key.startsWith(ATTRIBUTE));
  const end = observation.endTime === undefined ? observation.end_time : observation.endTime;
  const parent = nameOf(observation.parentObservationId ?? observation.parent_observation_id);
  const session = nameOf(observation.sessionId ?? observation.session_id);
  return {
    trace,
    id,
    parent,
    name: nameOf(observation.name) ?? "",
    start: timeOf(observation.startTime ?? observation.start_time),
    end: timeOf(end),
    isUnfinished: end === null && (observation.output ?? undefined) === undefined,
    attributes: {
      ...Object.fromEntries(kept.map(([key, value]) => [key.slice(ATTRIBUTE.length), value])),
      ...(session !== undefined && { "session.id": session }),
      "langfuse.observation.type": observation.type,
      "langfuse.observation.input": observation.input,
      "langfuse.observation.output": observation.output,
      "langfuse.observation.metadata.tool_call_id": metadata.tool_call_id,
    },
    events: [],
    error:
      observation.level === "ERROR"
        ? (nameOf(observation.statusMessage ?? observation.status_message) ?? "")
        : undefined,
    labels:
      parent === undefined
        ? labelsOf({ ...observation, metadata: parsed(observation.metadata), input: null, output: null })
        : undefined,
  };
}

/** The `langfuse.observation.*` attributes. */
export function readLangfuseSpan({ attributes, name }: RawSpan): SpanContent | undefined {
  if (!attributes["langfuse.observation.type"]) return undefined;
  const type = String(attributes["langfuse.observation.type"]).toLowerCase();
  const [input, output] = [attributes["langfuse.observation.input"], attributes["langfuse.observation.output"]];
  if (type === "agent") return { kind: "agent" };
  if (type === "generation") {
    return {
      kind: "model",
      input: promptMessages(input),
      output: responseMessages(output),
      isBlock: isResponseBlock(name),
    };
  }
  const tool = attributes["gen_ai.tool.name"] ?? attributes["tool.name"] ?? attributes["ai.toolCall.name"];
  // Before Langfuse had a type for tools, they were plain spans.
  if (type !== "tool" && tool === undefined) return undefined;
  const id = attributes["gen_ai.tool.call.id"] ?? attributes["ai.toolCall.id"];
  return {
    kind: "tool",
    tool: tool ?? name.replace(/^(?:execute_tool|running tool:|ai\.toolCall) /, ""),
    id: id ?? parsed(attributes["langfuse.observation.metadata.tool_call_id"]),
    args: tracedArguments(input),
    result: tracedResult(output),
  };
}
