import type { BaseMessage } from "@langchain/core/messages";
import { isUserMessage, textOf } from "./messages.ts";
import { readSaved, writeSaved } from "./saved-state.ts";

/**
 * Call it when a run begins. If the run brings a new user message, or with `force`, it returns a write for the saved
 * state that makes the next model step start a turn.
 */
export function markTurn(
  saved: string | undefined,
  messages: readonly BaseMessage[],
  force = false,
): string | undefined {
  const { note } = readSaved(saved);
  const user = messages.findLast(isUserMessage);
  // With no state to compare with, a history that ends in a result is a turn under way.
  const isNew = note ? user !== undefined && user.id !== note.user : messages.at(-1)?.type !== "tool";
  if (!isNew && !force) return undefined;
  const number = (note?.number ?? 0) + 1;
  return writeSaved({ note: { number, user: user?.id, opening: textOf(user?.content), step: note?.step } });
}
