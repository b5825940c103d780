import { type Output, readMcpResult, readOutput } from "../../engine/read-output.ts";
import { isRecord, outputText } from "../../json.ts";
import type { RecordedResult } from "../recorded-events.ts";
import { type Fields, textOfPart } from "./message-format.ts";

/** How LangChain, the AI SDK, the Agents SDK and Claude Code begin to say that a tool's schema rejected the arguments. */
const NEVER_STARTED =
  /^(?:<tool_use_error>InputValidationError|(?:Error: )?(?:Received tool input did not match expected schema|Invalid input for tool ))/;
const MEDIA = /^(?:input_)?(?:image|audio|video|file|document|media|resource)/;

/** What a tool returned, read as a live run reads it. `isFlagged` is the recording's own error flag. */
export function readResult(output: unknown, isFlagged = false): RecordedResult {
  return recorded(readOutput(output ?? ""), isFlagged);
}

/** The content of a message that carries a result. Here a list of blocks is the provider's, whatever its other keys. */
export function readContent(content: unknown, isFlagged = false, structuredContent?: unknown): RecordedResult {
  const isBlocks = Array.isArray(content) && content.length > 0 && content.every(isBlock);
  if (!isBlocks && structuredContent === undefined) return readResult(content, isFlagged);
  const blocks = isBlocks ? content.map(asMcpBlock) : content ? [{ type: "text", text: outputText(content) }] : [];
  return recorded(readMcpResult({ content: blocks, structuredContent }), isFlagged);
}

/** A call that was stopped before it could have any effect. */
export function neverStarted(reason: unknown): RecordedResult {
  return { status: "failed", text: outputText(reason) };
}

function recorded({ text, structured, isError }: Output, isFlagged: boolean): RecordedResult {
  const status = !isError && !isFlagged ? "returned" : NEVER_STARTED.test(text) ? "failed" : "error";
  return { status, text, structured };
}

function isBlock(value: unknown): value is Fields {
  if (!isRecord(value)) return false;
  if (typeof value.type === "string") return textOfPart(value) !== undefined || MEDIA.test(value.type);
  return Object.keys(value).length === 1 && (typeof value.text === "string" || value.json !== undefined);
}

function asMcpBlock(block: Fields): Fields {
  const text = textOfPart(block) ?? (block.json === undefined ? undefined : outputText(block.json));
  return text === undefined ? block : { type: "text", text };
}
