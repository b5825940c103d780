import { isRecord } from "../../json.ts";
import { labelsOf } from "../labels.ts";
import type { RawSpan, SpanContent } from "../spans/span.ts";
import { timeOf } from "../time-of.ts";
import { nameOf } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { type Fields, fieldsOf, listOf } from "./message-format.ts";
import { parsed, promptMessages, responseMessages, tracedArguments, tracedResult } from "./traced-values.ts";

/** Reads LangSmith's runs: as its API lists them, or as its SDKs send them, with a patch when a run has ended. */
export class LangSmithRuns {
  readonly #unfinished = new Map<unknown, Fields>();

  /** Undefined if it is no run. */
  read(record: Fields): RawSpan[] | undefined {
    const begun = this.#unfinished.size > 0 ? this.#unfinished.get(record.id) : undefined;
    if (!begun && typeof record.run_type !== "string") return undefined;
    const run = begun ? { ...begun, ...withoutNulls(record) } : record;
    if (run.end_time || run.error || run.outputs) {
      this.#unfinished.delete(run.id);
      return spansOf(run, undefined);
    }
    this.#unfinished.set(run.id, run);
    return [];
  }

  /** The runs that never ended. Each is read on demand, so that a bad one costs only itself. */
  end(): (() => RawSpan[])[] {
    return [...this.#unfinished.values()].map((run) => () => spansOf(run, undefined));
  }
}

/** LangSmith's tracer for the Claude Agent SDK records each block of a response as a call of the model. */
export function isResponseBlock(name: unknown): boolean {
  return name === "claude.assistant.turn";
}

function spansOf(run: Fields, outer: RawSpan | undefined): RawSpan[] {
  const id = nameOf(run.id);
  const parent = nameOf(run.parent_run_id) ?? outer?.id;
  const root =
    /Z([^.]+)/.exec(String(run.dotted_order))?.[1] ?? outer?.trace ?? (parent === undefined ? id : undefined);
  const trace = nameOf(run.trace_id) ?? root;
  if (id === undefined || trace === undefined) throw new UnreadableError("a LangSmith run has no id or no trace id");
  const extra = fieldsOf(parsed(run.extra));
  const metadata = fieldsOf(extra.metadata);
  // A run's own `session_id` is its project.
  const thread = metadata.thread_id ?? metadata.session_id ?? metadata.conversation_id;
  const error = nameOf(run.error);
  const span: RawSpan = {
    trace,
    id,
    parent,
    name: nameOf(run.name) ?? "",
    start: timeOf(run.start_time),
    end: timeOf(run.end_time),
    isUnfinished: !run.end_time && !run.outputs,
    attributes: { "session.id": thread },
    events: error === undefined ? [] : [{ name: "exception", attributes: exceptionOf(error) }],
    error,
    content: contentOf(run, extra),
    labels:
      parent === undefined ? labelsOf({ name: run.name, status: run.status, metadata, ...feedbackOf(run) }) : undefined,
  };
  return [span, ...listOf(run.child_runs, "child_runs").flatMap((child) => spansOf(child, span))];
}

function contentOf({ run_type, name, inputs, outputs }: Fields, extra: Fields): SpanContent | undefined {
  if (run_type === "llm" || run_type === "chat_model") {
    return {
      kind: "model",
      input: promptMessages(inputs),
      output: responseMessages(outputs),
      isBlock: isResponseBlock(name),
    };
  }
  if (run_type !== "tool") return undefined;
  // Outputs must be a map, so any other value is put under one key.
  const output = parsed(outputs);
  const keys = isRecord(output) ? Object.keys(output).join() : undefined;
  const result = keys === "" ? "" : keys === "output" || keys === "outputs" ? fieldsOf(output)[keys] : output;
  return {
    kind: "tool",
    tool: name,
    id: extra.tool_call_id,
    args: tracedArguments(inputs),
    result: tracedResult(result),
  };
}

/** The SDKs put the stack after the message. */
function exceptionOf(error: string): Fields {
  const [message] = error.split(/\n\n|Traceback \(most recent call last\)/, 1);
  return { "exception.message": message, "exception.type": /^ToolFailure\b/m.exec(error)?.[0] };
}

function feedbackOf({ feedback_stats }: Fields): Fields {
  const scores = Object.entries(fieldsOf(parsed(feedback_stats))).map(([name, stats]) => {
    const { avg, values } = fieldsOf(stats);
    return [name, avg ?? Object.keys(fieldsOf(values))[0]];
  });
  return Object.fromEntries(scores);
}

function withoutNulls(patch: Fields): Fields {
  return Object.fromEntries(Object.entries(patch).filter(([, value]) => value !== null));
}
