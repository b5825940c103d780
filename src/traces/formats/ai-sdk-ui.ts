import { isRecord } from "../../json.ts";
import type { RecordedResult } from "../recorded-events.ts";
import type { Transcript } from "../transcript.ts";
import { type Fields, fieldsOf, listOf, textOfPart } from "./message-format.ts";
import { neverStarted, readResult } from "./read-result.ts";

function isToolPart(part: unknown): boolean {
  if (!isRecord(part) || typeof part.type !== "string") return false;
  return part.type === "tool-invocation" || (part.state !== undefined && /^(?:tool-|dynamic-tool$)/.test(part.type));
}

/** A `UIMessage` that has calls. One holds a whole turn, and each call has its result with it. */
export function isUiMessage(message: Fields): boolean {
  return Array.isArray(message.parts) ? message.parts.some(isToolPart) : Array.isArray(message.toolInvocations);
}

export function readUiMessage(message: Fields, into: Transcript): void {
  const parts = listOf(message.parts ?? partsOfVersion4(message), "parts");
  const marksSteps = parts.some((part) => part.type === "step-start");
  let step: unknown;
  into.respond();
  for (const part of parts) {
    if (part.type === "step-start") into.respond();
    else if (part.type === "tool-invocation") {
      const call = fieldsOf(part.toolInvocation);
      if (call.step !== step) into.respond();
      step = call.step;
      const result = call.state === "result" ? readResult(call.result) : undefined;
      into.call(call.toolCallId, call.toolName, call.args, result);
    } else if (isToolPart(part)) {
      const tool = part.type === "dynamic-tool" ? part.toolName : String(part.type).slice("tool-".length);
      into.call(part.toolCallId, tool, part.input, resultOf(part));
    } else {
      const text = textOfPart(part);
      if (text && !marksSteps) into.respond();
      into.text(text ?? "");
    }
  }
}

function partsOfVersion4(message: Fields): Fields[] {
  const calls = listOf(message.toolInvocations, "toolInvocations");
  return [...calls.map((toolInvocation) => ({ type: "tool-invocation", toolInvocation })), { text: message.content }];
}

function resultOf(part: Fields): RecordedResult | undefined {
  // Arguments that the schema rejected are kept as `rawInput`.
  if (part.state === "output-error")
    return part.rawInput === undefined ? readResult(part.errorText, true) : neverStarted(part.errorText);
  if (part.state === "output-denied") return neverStarted(fieldsOf(part.approval).reason);
  return part.state === "output-available" && part.preliminary !== true ? readResult(part.output) : undefined;
}
