import { readAiSdkSpan } from "../formats/ai-sdk-spans.ts";
import { readLangfuseSpan } from "../formats/langfuse.ts";
import { readOpenInferenceSpan } from "../formats/openinference.ts";
import { readGenAiSpan } from "../formats/otel-genai.ts";
import { readMessages } from "../formats/read-messages.ts";
import { readResult } from "../formats/read-result.ts";
import type { RecordedResult } from "../recorded-events.ts";
import { argumentsOf, nameOf, Transcript } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";
import type { RawSpan, Span } from "./span.ts";

const CONVENTIONS = [readLangfuseSpan, readOpenInferenceSpan, readAiSdkSpan, readGenAiSpan];

/** Keeps what an audit needs of a span. Prompts repeat the whole history, so that is kept only on request. */
export function reduceSpan(raw: RawSpan, keepHistory: boolean): Span {
  const place = { id: raw.id, parent: raw.parent, start: raw.start, end: raw.end, labels: raw.labels };
  const meanings = raw.content ? [raw.content] : CONVENTIONS.flatMap((read) => read(raw) ?? []);
  // A span can follow two conventions, with its content in only one of them.
  const meaning =
    meanings.find((m) => (m.kind === "model" ? m.output.length > 0 : m.kind === "tool" && m.args)) ?? meanings[0];
  if (meaning?.kind === "tool") {
    const tool = nameOf(meaning.tool);
    if (tool === undefined) throw new UnreadableError(`tool span ${raw.id} has no name`);
    const result = raw.isUnfinished && raw.error === undefined ? undefined : withStatus(meaning.result, raw);
    const { id, args, isNameGuessed } = meaning;
    return { kind: "tool", ...place, tool, callId: nameOf(id), args: argumentsOf(args), result, isNameGuessed };
  }
  if (meaning?.kind !== "model") return { kind: meaning?.kind ?? "other", ...place };

  const input = new Transcript();
  readMessages(meaning.input, `span ${raw.id}: input`, input);
  const { results } = input;
  const history = input.finish();
  const last = history.at(-1);
  const output = new Transcript();
  readMessages(meaning.output, `span ${raw.id}: output`, output);
  const steps = output.finish().filter((event) => event.type === "step");
  const response =
    steps.length === 0
      ? undefined
      : {
          text: steps.map((step) => step.text).join("\n"),
          calls: steps.flatMap((step) => step.calls),
          stop: steps.at(-1)?.stop ?? "done",
        };
  return {
    kind: "model",
    ...place,
    response,
    user: last?.type === "user" ? last.text : undefined,
    results,
    isBlock: meaning.isBlock,
    history: keepHistory ? history.filter((event) => event.type !== "result") : undefined,
  };
}

/** A recorded exception means that the tool threw, so its side effect may have happened. */
function withStatus(result: RecordedResult, { error, attributes, events }: RawSpan): RecordedResult {
  const errorType = nameOf(attributes["error.type"]);
  if (error === undefined && errorType === undefined) return result;
  const exception = events.find((event) => event.name === "exception")?.attributes;
  if (!exception) return result.text ? { ...result, status: "error" } : readResult(error || errorType, true);
  const { status, text } = readResult(nameOf(exception["exception.message"]) ?? error, true);
  return { status: status === "failed" || exception["exception.type"] === "ToolFailure" ? "failed" : "threw", text };
}
