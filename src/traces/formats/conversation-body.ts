import { isRecord } from "../../json.ts";
import type { Recording } from "../recording.ts";
import { nameOf, Transcript } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { type Fields, fieldsOf, listOf } from "./message-format.ts";
import { readMessages } from "./read-messages.ts";

/** Where a request body, a tau-bench result or a saved chat keeps its messages. */
const MESSAGE_KEYS = ["messages", "traj", "contents", "input", "history"];
/** What holds a body in a request log, a batch file and a LangGraph state. */
const WRAPPER_KEYS = ["request", "body", "params", "values"];

export function readMessageList(messages: readonly unknown[], name: string): Recording {
  const transcript = new Transcript();
  readMessages(messages, name, transcript);
  return finish(transcript, undefined);
}

/** The conversation in an object that holds messages, and the model's response if it was logged with them. */
export function readConversationBody(holder: Fields): Recording | undefined {
  const body = keyOfMessages(holder) ? holder : fieldsOf(WRAPPER_KEYS.map((key) => holder[key]).find(isRecord));
  const key = keyOfMessages(body);
  if (key === undefined) return undefined;
  const transcript = new Transcript();
  const messages = body[key];
  if (Array.isArray(messages)) readMessages(messages, key, transcript);
  else transcript.user(String(messages));
  readMessages(responseMessages(isRecord(holder.response) ? holder.response : holder), "response", transcript);
  return finish(transcript, labelOf(holder));
}

function keyOfMessages(body: Fields): string | undefined {
  const key = MESSAGE_KEYS.find((name) => Array.isArray(body[name]));
  return key ?? (typeof body.input === "string" && typeof body.model === "string" ? "input" : undefined);
}

/** The messages in a response body of OpenAI, Anthropic or Gemini. */
function responseMessages(response: Fields): unknown[] {
  const { output, incomplete_details } = response;
  if (Array.isArray(output)) return output.map((item) => (isRecord(item) ? { ...item, incomplete_details } : item));
  if (response.role === "assistant") return [response];
  const [choice] = listOf(response.choices ?? response.candidates, "choices");
  return choice ? [{ role: "assistant", ...choice, ...fieldsOf(choice.message ?? choice.content) }] : [];
}

function labelOf(holder: Fields): string | undefined {
  const task = nameOf(holder.task_id);
  if (task !== undefined) return `task ${task}`;
  return nameOf(holder.conversation_id ?? holder.thread_id ?? holder.session_id ?? holder.custom_id ?? holder.id);
}

function finish(transcript: Transcript, label: string | undefined): Recording {
  const events = transcript.finish();
  if (transcript.strayResults && !events.some((event) => event.type === "step" && event.calls.length > 0)) {
    throw new UnreadableError("the conversation has tool results but no tool calls");
  }
  return { label, events };
}
