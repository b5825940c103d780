import { isRecord } from "../../json.ts";
import { readStop, type Stop } from "../../runtime/stop-reason.ts";
import { type Fields, fieldsOf, textOfPart } from "../formats/message-format.ts";
import { readMessages } from "../formats/read-messages.ts";
import { neverStarted, readResult } from "../formats/read-result.ts";
import type { RecordedCall, RecordedResult } from "../recorded-events.ts";
import { timeOf } from "../time-of.ts";
import { type LooseResult, nameOf, Transcript } from "../transcript.ts";
import { readToolResponse, saysDenied } from "./tool-response.ts";

/** The little of a transcript's line that an audit needs. */
export type Entry = {
  readonly uuid: string | undefined;
  readonly at: number | undefined;
  readonly isSubagent: boolean;
} & (
  | { readonly type: "user"; readonly text: string }
  /** A hook sent the answer back. */
  | { readonly type: "feedback" }
  /** A part of the response with this id. */
  | {
      readonly type: "response";
      readonly id: string | undefined;
      readonly text: string;
      readonly calls: RecordedCall[];
      readonly stop: Stop;
    }
  | { readonly type: "results"; readonly results: readonly EntryResult[] }
);

/** What the model read, and for Claude Code's own tools what a hook would have been given. */
export interface EntryResult {
  readonly id: string | undefined;
  readonly read: RecordedResult;
  readonly response: RecordedResult | undefined;
}

/** How text begins that Claude Code writes in the user's name. */
const MACHINE_MADE =
  /^\s*(?:<(?:task-notification|teammate-message|cross-session-message|channel|system-reminder|local-command-\w+|bash-std\w+|ide_\w+)[\s>]|\[Request interrupted by user)/;

/** A `user` or `assistant` line, of a transcript or of `--output-format stream-json`. Undefined if it bears on no rule. */
export function readEntry(line: Fields): Entry | undefined {
  const message = fieldsOf(line.message);
  const isSubagent = line.isSidechain === true || Boolean(line.parent_tool_use_id);
  const place = { uuid: nameOf(line.uuid), at: timeOf(line.timestamp), isSubagent };
  // The stream leaves prompts out, and starts each turn with this line.
  if (line.subtype === "init") return { ...place, type: "user", text: "" };
  // Claude Code words its own errors as the model's.
  if (message.model === "<synthetic>") return undefined;
  const transcript = new Transcript();
  readMessages([{ ...message, role: line.type }], "message", transcript);
  const { results } = transcript;
  if (line.type === "assistant") {
    const steps = transcript.finish().filter((event) => event.type === "step");
    const text = steps.map((step) => step.text).join("\n");
    return {
      ...place,
      type: "response",
      id: nameOf(message.id),
      text,
      calls: steps.flatMap((step) => step.calls),
      stop: readStop(message),
    };
  }
  if (results.length > 0)
    return { ...place, type: "results", results: results.map((result) => resultOf(result, line, results.length)) };
  if (isSubagent) return undefined;
  const texts = [message.content].flat().flatMap((part) => textOfPart(part) ?? []);
  if (texts[0]?.startsWith("Stop hook feedback:")) return { ...place, type: "feedback" };
  const own = texts.filter((text) => !MACHINE_MADE.test(text));
  const isMachineMade = line.isMeta || line.isSynthetic || line.isCompactSummary || line.promptSource === "system";
  return isMachineMade || (own.length === 0 && texts.length > 0)
    ? undefined
    : { ...place, type: "user", text: own.join("\n") };
}

function resultOf({ id, status, text, structured }: LooseResult, line: Fields, count: number): EntryResult {
  const isDenied = status === "error" && ((count === 1 && line.toolDenialKind) || saysDenied(text));
  const response = status === "returned" && count === 1 ? (line.toolUseResult ?? line.tool_use_result) : undefined;
  return {
    id,
    read: isDenied ? neverStarted(text) : { status, text, structured },
    response: isRecord(response) ? readResult(readToolResponse(response)) : undefined,
  };
}
