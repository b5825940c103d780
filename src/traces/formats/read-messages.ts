import { isRecord, parseJsonOrText } from "../../json.ts";
import { readStop, type Stop } from "../../runtime/stop-reason.ts";
import { timeOf } from "../time-of.ts";
import type { Transcript } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { readAiSdkModelPart } from "./ai-sdk-model.ts";
import { isUiMessage, readUiMessage } from "./ai-sdk-ui.ts";
import { readAnthropicPart } from "./anthropic.ts";
import { readBedrockPart } from "./bedrock.ts";
import { readGeminiPart } from "./gemini.ts";
import { fromLangChain, isLangChainMessage, toolrailKindOf } from "./langchain.ts";
import { type Fields, fieldsOf, type PartReader, textOfPart } from "./message-format.ts";
import { readChatCalls, readChatResult } from "./openai-chat.ts";
import { isResponsesItem, readResponsesItem } from "./openai-responses.ts";
import { readOtelPart } from "./otel-messages.ts";
import { jsonOfPython } from "./python-literal.ts";

const PART_READERS: readonly PartReader[] = [
  readAnthropicPart,
  readAiSdkModelPart,
  readGeminiPart,
  readOtelPart,
  readBedrockPart,
];

const ROLES = new Map<unknown, "user" | "assistant" | "tool" | "system">([
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["model", "assistant"],
  ["ai", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
  ["tool-response", "tool"],
  ["ipython", "tool"],
  ["system", "system"],
  ["developer", "system"],
]);

const CALLS_KEY = /^(?:tool|function)[-_]?(?:call|use|invocation|request)s?$/i;

export function isMessage(value: unknown): value is Fields {
  if (!isRecord(value)) return false;
  return (
    typeof value.role === "string" || Array.isArray(value.parts) || isLangChainMessage(value) || isResponsesItem(value)
  );
}

/** The format is told message by message, since real histories mix them. `name` is the list's place, for errors. */
export function readMessages(messages: readonly unknown[], name: string, into: Transcript): void {
  let index = 0;
  try {
    for (; index < messages.length; index++) readMessage(messages[index], into);
  } catch (error) {
    throw error instanceof UnreadableError ? new UnreadableError(`${name}[${index}]: ${error.message}`) : error;
  }
}

function readMessage(message: unknown, into: Transcript): void {
  if (!isMessage(message)) throw new UnreadableError('this is not a message: it has no "role", and no known "type"');
  into.at = timeOf(message.timestamp ?? message.created_at ?? message.createdAt);
  if (message.role === "tool-call") readWrittenCalls(message, into);
  else if (typeof message.role === "string") readByRole(message, into);
  else if (isLangChainMessage(message)) readLangChainMessage(message, into);
  else if (isResponsesItem(message)) readResponsesItem(message, into);
  else readByRole({ ...message, role: "user" }, into);
}

/** smolagents repeats a response's calls in a message of their own, as Python prints them. */
function readWrittenCalls({ content }: Fields, into: Transcript): void {
  const text = [content].flat().map(textOfPart).join("");
  const written = /^Calling tools:\s*(\[.*\])/s.exec(text)?.[1];
  const tool_calls = written && parseJsonOrText(jsonOfPython(written) ?? written);
  if (Array.isArray(tool_calls) && !into.awaitsResults) readByRole({ role: "assistant", tool_calls }, into);
}

function readLangChainMessage(message: Fields, into: Transcript): void {
  const kind = toolrailKindOf(message);
  // A report is another agent's answer, and its calls are not in this history.
  if (kind === "report") into.settle();
  else if (kind === "feedback") into.discardAnswer();
  else readByRole(fromLangChain(message), into);
}

function readByRole(message: Fields, into: Transcript): void {
  const role = ROLES.get(message.role) ?? ROLES.get(String(message.role).trim().toLowerCase());
  if (role === undefined) throw new UnreadableError(`unknown role ${JSON.stringify(message.role)}`);
  // In tau2 the simulated user has tools too. Their calls and results are not the agent's.
  if (role === "system" || message.requestor === "user") return;
  const content = message.parts ?? message.content;
  if (role === "assistant") readResponse(message, content, into);
  else if (role === "tool") {
    const inParts = message.tool_call_id === undefined && Array.isArray(content) && readToolParts(content, into);
    if (!inParts) readChatResult(message, into);
  } else if (message.summary === true || (!content && message.tool_calls)) return;
  else if (!Array.isArray(content)) into.user(textOfPart(content) ?? "");
  // Results travel in user messages, at times with a note from the application. That is not a new turn.
  else if (!readToolParts(content, into)) into.user(content.flatMap((part) => textOfPart(part) ?? []).join("\n"));
}

function readResponse(message: Fields, content: unknown, into: Transcript): void {
  if (isUiMessage(message)) {
    readUiMessage(message, into);
    return;
  }
  // In the Responses API a message is one item of a response, which may have begun with calls.
  const isItem = message.type === "message" && message.stop_reason === undefined;
  if (!isItem) into.respond();
  const callsAreListed = Array.isArray(message.tool_calls) && message.tool_calls.length > 0;
  for (const part of Array.isArray(content) ? content : [content ?? message.refusal]) {
    const text = textOfPart(part);
    if (text !== undefined) into.text(text);
    else if (!callsAreListed && isRecord(part)) readToolPart(part, into);
  }
  readChatCalls(message, into);
  if (!into.awaitsResults) checkNoCalls(message);
  into.endResponse(stopOf(message));
}

/** Skipping calls under a key not known here would pass their conversation as clean. */
function checkNoCalls(message: Fields): void {
  for (const key in message) {
    const value = message[key];
    if (typeof value !== "object" || value === null || !CALLS_KEY.test(key) || Object.keys(value).length === 0)
      continue;
    throw new UnreadableError(`unknown form of tool calls, under ${JSON.stringify(key)}`);
  }
}

function stopOf(message: Fields): Stop {
  const stop = readStop(message, message.raw_data);
  if (stop !== "done") return stop;
  return message.refusal ? "filter" : message.status === "incomplete" ? "length" : stop;
}

function readToolParts(parts: readonly unknown[], into: Transcript): boolean {
  let found = false;
  for (const part of parts) if (isRecord(part) && readToolPart(part, into)) found = true;
  return found;
}

function readToolPart(part: Fields, into: Transcript): boolean {
  if (PART_READERS.some((read) => read(part, into))) return true;
  // Skipping a call in a form not known here would pass its conversation as clean.
  if (looksLikeCall(part)) {
    throw new UnreadableError(`unknown kind of content ${JSON.stringify(part.type ?? Object.keys(part)[0])}`);
  }
  return false;
}

/** By its type, or by its shape: a name with arguments, in the part or under a key such as `toolCall`. */
function looksLikeCall(part: Fields): boolean {
  const type = typeof part.type === "string" ? part.type : "";
  if (/^(?:tool|function)[-_]?(?:call|use|invocation|request|result|response)/i.test(type)) return true;
  // These never ran, or ran at the provider.
  if (/^invalid_|^server_|approval/.test(type)) return false;
  const inner = Object.keys(part).flatMap((key) => (CALLS_KEY.test(key) ? [fieldsOf(part[key])] : []));
  return [part, ...inner].some(
    (call) =>
      typeof (call.name ?? call.toolName) === "string" && (call.input ?? call.arguments ?? call.args) !== undefined,
  );
}
