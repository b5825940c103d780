import { ReducedValue } from "@langchain/langgraph";
import { z } from "zod";
import { type ConversationState, mergeState } from "../../conversation/state.ts";
import { isRecord, parseJsonOrText } from "../../json.ts";

const FORMAT = 1;

/** What the turn marker and the model step leave for the nodes after them. */
export interface Note {
  /** Of two notes, the one with the higher number holds. */
  readonly number: number;
  /** The id of the last user message that was seen. */
  readonly user?: string;
  /** That message, while its turn has yet to start. */
  readonly opening?: string;
  /** The agent's tools. A process that resumes a batch has no other way to learn them. */
  readonly tools?: readonly string[];
  readonly step?: string;
  readonly truncated?: boolean;
  /** For each call of the step whose arguments its tool's schema changes: the call, and the new arguments. */
  readonly parsed?: readonly (readonly [call: string, args: Record<string, unknown>])[];
}

export interface Saved {
  readonly conversation?: ConversationState;
  readonly note?: Note;
}

/** The state is kept as text, because checkpointers revive any object with an `lc` key, and a model can write one. */
export function writeSaved(saved: Saved): string {
  return JSON.stringify({ format: FORMAT, ...saved });
}

export function readSaved(text: string | undefined): Saved {
  if (text === undefined) return {};
  const saved = parseJsonOrText(text);
  if (isRecord(saved) && saved.format === FORMAT) return saved;
  throw new Error(
    `This thread's toolrail state is not in format ${FORMAT}. A newer toolrail wrote it, or something else wrote to its key.`,
  );
}

/** Idempotent, since node hooks write back the state that they were given. */
export function mergeSaved(current: string | undefined, update: string): string {
  if (current === undefined || current === update) return update;
  const a = readSaved(current);
  const b = readSaved(update);
  return writeSaved({
    conversation:
      a.conversation && b.conversation
        ? mergeState(a.conversation, b.conversation)
        : (a.conversation ?? b.conversation),
    note: (a.note?.number ?? 0) > (b.note?.number ?? 0) ? a.note : b.note,
  });
}

export const savedField = new ReducedValue(z.string().optional(), {
  reducer: (current, update) => (update === undefined ? current : mergeSaved(current, update)),
});
