import { isRecord, outputText } from "../../json.ts";
import type { RecordedResult } from "../recorded-events.ts";
import { structured, toolOutput } from "../spans/tool-output.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { type Fields, fieldsOf } from "./message-format.ts";
import { jsonOfPython } from "./python-literal.ts";
import { isMessage } from "./read-messages.ts";

// Langfuse, LangSmith and the Agents SDK record whatever a function was given and returned, in no one shape.

const PROMPT_KEYS = ["messages", "contents", "input", "prompt", "prompts", "args"];
const RESPONSE_KEYS = ["generations", "output", "outputs", "message", "messages", "completion"];
const MAX_WRAPPERS = 6;
/** A key or a type that stands for a call, with something in it. */
export const HOLDS_CALL = /(?:tool|function)[-_]?(?:call|use|invocation)s?\\*["'](?!\s*:\s*(?:null|None|\[\]))/i;

/** The messages of a model's input. They only add to what responses show, so a prompt of another shape has none. */
export function promptMessages(input: unknown, depth = 0): unknown[] {
  const value = depth === 0 ? parsed(input) : input;
  if (typeof value === "string") return value === "" ? [] : [{ role: "user", content: value }];
  if (depth > MAX_WRAPPERS) return [];
  if (Array.isArray(value)) return value.flatMap((item) => promptMessages(item, depth + 1));
  if (isMessage(value)) return isToolDefinition(value) ? [] : [value];
  const key = PROMPT_KEYS.find((name) => fieldsOf(value)[name]);
  return key === undefined ? [] : promptMessages(fieldsOf(value)[key], depth + 1);
}

/** Langfuse's handler for LangChain lists the tools on offer as if they were results. */
function isToolDefinition({ role, content, tool_call_id }: Fields): boolean {
  const { type, input_schema } = fieldsOf(content);
  return role === "tool" && tool_call_id === undefined && (type === "function" || input_schema !== undefined);
}

/** The messages of a model's output. One of an unknown shape is its text, unless it seems to hold a call. */
export function responseMessages(output: unknown, depth = 0): unknown[] {
  const value = depth === 0 ? parsed(output) : output;
  if (value === undefined || value === null || value === "") return [];
  if (typeof value === "string") return [{ role: "assistant", content: value }];
  if (Array.isArray(value) && depth <= MAX_WRAPPERS) return value.flatMap((item) => responseMessages(item, depth + 1));
  const messages = isRecord(value) && depth <= MAX_WRAPPERS ? messagesIn(value, depth) : undefined;
  if (messages) return messages;
  const content = outputText(value);
  if (HOLDS_CALL.test(content)) throw new UnreadableError("a model's output has a tool call in an unknown form");
  return [{ role: "assistant", content }];
}

function messagesIn(value: Fields, depth: number): unknown[] | undefined {
  const choices = value.choices ?? value.candidates;
  if (Array.isArray(choices)) {
    return choices
      .slice(0, 1)
      .map(fieldsOf)
      .map((choice) => ({ role: "assistant", ...choice, ...fieldsOf(choice.message ?? choice.content) }));
  }
  if (isMessage(value as unknown)) return [value];
  if (typeof value.toolName === "string") return [{ role: "assistant", content: [{ ...value, type: "tool-call" }] }];
  if (value.type === "tool_use" || value.type === "tool_call" || value.type === "text")
    return [{ role: "assistant", content: [value] }];
  if (isRecord(value.function)) return [{ role: "assistant", tool_calls: [value] }];
  if (value.content || value.tool_calls || value.toolCalls) return [{ ...value, role: "assistant" }];
  if (Object.keys(value).length === 0) return [];
  const key = RESPONSE_KEYS.find((name) => value[name]);
  if (key === undefined)
    return typeof value.text === "string" && !HOLDS_CALL.test(outputText(value))
      ? responseMessages(value.text, depth + 1)
      : undefined;
  const { incomplete_details, stopReason } = value;
  const messages = responseMessages(value[key], depth + 1);
  return incomplete_details || stopReason
    ? messages.map((message) => ({ ...fieldsOf(message), incomplete_details, stopReason }))
    : messages;
}

/** A tool's arguments, out of what a tracer puts round those of a function. */
export function tracedArguments(input: unknown): unknown {
  const value = parsed(input);
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).sort().join();
  if (keys === "args,kwargs" && Array.isArray(value.args) && value.args.length === 0) return value.kwargs;
  const inner = keys === "input" ? parsed(value.input) : undefined;
  return isRecord(inner) ? inner : value;
}

/** A tool's output. Python's tracers record a dict as `str()` writes it. */
export function tracedResult(output: unknown): RecordedResult {
  const isQuoted = typeof output === "string" && output.startsWith('"');
  const result = toolOutput(isQuoted ? structured(output) : output);
  return result.structured === undefined ? { ...result, structured: jsonOfPython(result.text) } : result;
}

/** Exports hold values as JSON text, at times twice over. */
export function parsed(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*["[{]/.test(value)) return value;
  const once = structured(jsonOfPython(value) ?? value);
  return typeof once === "string" && once !== value && /^[[{]/.test(once) ? structured(once) : once;
}
