import { AIMessage, type BaseMessage } from "@langchain/core/messages";

const AUTHOR = "toolrail_report_of";

/** A report for a graph's shared messages. It is an assistant's, so it starts no turn. */
export function reportMessage(author: string, content: string): AIMessage {
  // OpenAI rejects a name with a space or a slash.
  const name = author.replace(/[^\w-]/g, "_").slice(0, 64);
  return new AIMessage({ id: crypto.randomUUID(), name, content, additional_kwargs: { [AUTHOR]: author } });
}

/** The report node that appended this message, if one did. */
export function authorOfReport(message: BaseMessage): string | undefined {
  const author = message.additional_kwargs[AUTHOR];
  return message.type === "ai" && typeof author === "string" ? author : undefined;
}

/** Every line is marked, so that no text can pose as another speaker's. */
export function quote(speaker: string, text: string): string {
  const lines = text.split(/\r\n|[\n\v\f\r\u0085\u2028\u2029]/);
  return [`${speaker} wrote:`, ...lines.map((line) => `> ${line}`)].join("\n");
}

export function assistantNamed(name: string): string {
  return `The assistant ${JSON.stringify(name)}`;
}
