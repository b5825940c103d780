import { isRecord, outputText } from "../../json.ts";
import { labelsOf } from "../labels.ts";
import type { Recording } from "../recording.ts";
import { nameOf, Transcript } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { type Fields, fieldsOf } from "./message-format.ts";
import { readMessages } from "./read-messages.ts";
import { HOLDS_CALL, responseMessages } from "./traced-values.ts";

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
  readMessages(responseIn(holder), "response", transcript);
  return { ...finish(transcript, labelOf(holder)), labels: new Map(labelsOf(holder)) };
}

export function holdsMessages(holder: Fields): boolean {
  return keyOfMessages(holder) !== undefined;
}

function keyOfMessages(body: Fields): string | undefined {
  const key = MESSAGE_KEYS.find((name) => Array.isArray(body[name]));
  return key ?? (typeof body.input === "string" && typeof body.model === "string" ? "input" : undefined);
}

/** The response that was logged with a request, or that the holder itself is. */
function responseIn(holder: Fields): unknown[] {
  const { response = holder.output ?? holder.outputs } = holder;
  const isResponse = holder.role === "assistant" || Array.isArray(holder.choices ?? holder.candidates ?? holder.output);
  if (isResponse) return responseMessages({ ...holder, messages: undefined });
  if (response === undefined) return [];
  // Anything else may be a copy of the last answer, or no response at all. It is read only for the calls in it.
  const { output, role, choices = fieldsOf(response).candidates } = fieldsOf(response);
  const isKnown = role === "assistant" || Array.isArray(choices ?? output);
  return isKnown || HOLDS_CALL.test(outputText(response)) ? responseMessages(response) : [];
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
