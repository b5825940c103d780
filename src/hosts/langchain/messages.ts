import { AIMessage, type BaseMessage, HumanMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import { isRecord } from "../../json.ts";
import { isCutOff, readStop, type Stop } from "../../runtime/stop-reason.ts";
import { assistantNamed, authorOfReport, quote } from "./report-message.ts";

const SOURCE = "toolrail";
const NOT_FROM_THE_USER: unknown[] = [SOURCE, "summarization"];
const HANDOVER = "The next assistant now goes on from here, following its own instructions.";
const ABANDONED = "This call has no result: the run moved on without it. It may or may not have taken effect.";

/** Words for the model. They take the user's role, the only one that every provider accepts at the end of a history. */
export function feedbackMessage(text: string): HumanMessage {
  return new HumanMessage({ content: text, additional_kwargs: { lc_source: SOURCE } });
}

export function isUserMessage(message: BaseMessage): boolean {
  return message.type === "human" && !NOT_FROM_THE_USER.includes(message.additional_kwargs.lc_source);
}

/** Set on a task that toolrail writes for an agent: what a person had sent by then. */
export const SAID = "toolrail_said";

/**
 * The texts of the last run of messages that a person sent. One with a `name` does not count, since that is how agents
 * pass their words on to each other.
 */
export function latestSaid(messages: readonly BaseMessage[]): string[] {
  const end = messages.findLastIndex(isUserMessage) + 1;
  const start = messages.findLastIndex(({ type }, index) => index < end && (type === "ai" || type === "tool")) + 1;
  return messages.slice(start, end).flatMap((message) => {
    const handed = message.additional_kwargs[SAID];
    if (Array.isArray(handed)) return handed.map(String);
    return isUserMessage(message) && !message.name ? textOf(message.content) : [];
  });
}

export function hasEarlierTurns(messages: readonly BaseMessage[]): boolean {
  const last = messages.findLastIndex(isUserMessage);
  return messages.some((message, index) => index < last && message.type !== "system" && !isUserMessage(message));
}

export function errorResult(call: ToolCall, content: string): ToolMessage {
  return new ToolMessage({ content, name: call.name, tool_call_id: call.id ?? "", status: "error" });
}

/** A copy of the history that answers the calls of an abandoned batch, since providers reject a call with no result. */
export function withEveryResult(messages: readonly BaseMessage[]): BaseMessage[] {
  const history: BaseMessage[] = [];
  let open: readonly ToolCall[] = [];
  const close = (): void => {
    for (const call of open) history.push(errorResult(call, ABANDONED));
  };
  for (const message of messages) {
    if (message.type === "tool") open = open.filter(({ id = "" }) => id !== (message as ToolMessage).tool_call_id);
    else {
      close();
      open = (message as AIMessage).tool_calls ?? [];
    }
    history.push(asHeard(message));
  }
  close();
  return history;
}

/** A report node's words are not this model's, and providers reject a history that ends in an assistant's message. */
function asHeard(message: BaseMessage): BaseMessage {
  const author = authorOfReport(message);
  return author === undefined ? message : feedbackMessage(quote(assistantNamed(author), textOf(message.content)));
}

/**
 * In a graph, one agent's answer may be followed by another's step. Providers reject a history that ends in an
 * assistant's message, or would write on from it, and Gemini rejects a call straight after one.
 */
export function withHandovers(messages: readonly BaseMessage[]): BaseMessage[] {
  const isOwnRole = (message: BaseMessage): boolean => message.type === "ai" && authorOfReport(message) === undefined;
  return messages.flatMap((message, index) => {
    const next = messages[index + 1];
    const isAnswer = isOwnRole(message) && !(message as AIMessage).tool_calls?.length;
    return isAnswer && (!next || isOwnRole(next)) ? [message, feedbackMessage(HANDOVER)] : [message];
  });
}

/** LangGraph overwrites a message whose id comes again, and some servers repeat theirs: Ollama has only 999. */
export function renameIfTaken(message: BaseMessage, history: readonly BaseMessage[]): void {
  if (message.id !== undefined && history.some(({ id }) => id === message.id)) message._updateId(crypto.randomUUID());
}

/** The last AI message, and those of its calls that other middleware has not answered already. */
export function openCalls(messages: readonly BaseMessage[]): { message?: AIMessage; calls: ToolCall[] } {
  const index = messages.findLastIndex((message) => message.type === "ai");
  const message = messages[index];
  if (!AIMessage.isInstance(message)) return { calls: [] };
  const answered = messages.slice(index + 1).filter(ToolMessage.isInstance);
  const calls = (message.tool_calls ?? []).filter((call) => !answered.some((each) => each.tool_call_id === call.id));
  return { message, calls };
}

export function stopOf({ response_metadata, additional_kwargs }: AIMessage): Stop {
  return readStop(additional_kwargs, response_metadata);
}

export function isTruncated(message: AIMessage): boolean {
  return isCutOff(stopOf(message));
}

/** The text blocks of a message's content. Reasoning is not text, even where Gemini labels it so. */
export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content
    .map((block) => (isRecord(block) ? block.type === "text" && block.thought !== true && block.text : block))
    .filter((text) => typeof text === "string")
    .join("");
}
