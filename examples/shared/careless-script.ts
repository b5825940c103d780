import { ToolMessage } from "@langchain/core/messages";
import type { Replier, Reply, SentRequest } from "./scripted-model.ts";

export interface Move {
  try: Reply;
  /** What the model does next only if that call is refused, or that answer is sent back. */
  ifRefused?: Reply[];
}

/** A model that makes the same mistakes with or without a policy, and mends those it is told about. */
export function carelessScript(moves: readonly Move[]): Replier {
  const remaining = [...moves];
  let last: Move | undefined;
  return (request) => {
    if (last?.ifRefused && wasRefused(last.try, request)) {
      remaining.unshift(...last.ifRefused.map((reply) => ({ try: reply })));
    }
    last = remaining.shift();
    return last?.try ?? new Error("The script has run out.");
  };
}

function wasRefused(reply: Reply, { messages }: SentRequest): boolean {
  // An answer that was sent back is followed by feedback.
  if (typeof reply === "string") return messages.at(-1)?.text.startsWith("Your answer was not accepted.") ?? false;
  const result = messages.at(-1);
  return ToolMessage.isInstance(result) && result.status === "error";
}
