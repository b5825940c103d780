import type { BaseMessage } from "@langchain/core/messages";
import { digest } from "../../digest.ts";
import { canonicalJson } from "../../json.ts";
import { isUserMessage, textOf } from "./messages.ts";
import { type Note, readSaved, writeSaved } from "./saved-state.ts";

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
  const mark = userMark(messages);
  const isEdited = note?.userDigest !== undefined && note.userDigest !== mark.userDigest;
  const isNew = note ? user !== undefined && (user.id !== note.user || isEdited) : messages.at(-1)?.type !== "tool";
  if (!isNew && !force) return undefined;
  const number = (note?.number ?? 0) + 1;
  return writeSaved({ note: { number, ...mark, opening: textOf(user?.content), step: note?.step } });
}

const digests = new WeakMap<BaseMessage, string>();

/** Tells the last user message from any other, and from an edit of itself. */
export function userMark(messages: readonly BaseMessage[]): Pick<Note, "user" | "userDigest"> {
  const user = messages.findLast(isUserMessage);
  if (!user) return {};
  const userDigest = digests.get(user) ?? digest(canonicalJson(user.content));
  digests.set(user, userDigest);
  return { user: user.id, userDigest };
}
