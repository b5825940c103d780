import { type AIMessage, type BaseMessage, type ContentBlock, HumanMessage } from "@langchain/core/messages";
import { isUserMessage, textOf } from "../langchain/messages.ts";
import { assistantNamed, authorOfReport, quote } from "../langchain/report-message.ts";

/**
 * A report node's task, after what the user and the team have said. It is one user message, which every provider
 * takes: as messages of their own, others' answers would end the history or read as this model's.
 */
export function taskMessage(task: string, shared: readonly BaseMessage[], reader: string): HumanMessage {
  const parts = shared.flatMap((message) => {
    const speaker = speakerOf(message, reader);
    if (speaker === undefined) return [];
    const text = textOf(message.content);
    const attachments = isUserMessage(message) ? attachmentsOf(message) : [];
    return text.trim() === "" && attachments.length === 0 ? [] : [quote(speaker, text), ...attachments];
  });
  if (parts.length === 0) return new HumanMessage(task);
  const all = ["The conversation so far:", ...parts, `Your task:\n${task}`];
  if (all.every((part) => typeof part === "string")) return new HumanMessage(all.join("\n\n"));
  return new HumanMessage({
    content: all.map((part) => (typeof part === "string" ? { type: "text", text: `${part}\n\n` } : part)),
  });
}

/** Nobody, for what belongs to another agent's work: its instructions, calls, results and feedback. */
function speakerOf(message: BaseMessage, reader: string): string | undefined {
  if (isUserMessage(message)) return "The user";
  if (message.additional_kwargs.lc_source === "summarization") return "A summariser of earlier messages";
  if (message.type !== "ai" || (message as AIMessage).tool_calls?.length) return undefined;
  const author = authorOfReport(message);
  if (author === reader) return "You";
  const name = author ?? message.name;
  return name ? assistantNamed(name) : "An assistant";
}

function attachmentsOf({ content }: BaseMessage): ContentBlock[] {
  return Array.isArray(content) ? content.filter((block) => typeof block === "object" && block.type !== "text") : [];
}
