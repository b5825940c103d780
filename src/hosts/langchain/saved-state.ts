import { ReducedValue } from "@langchain/langgraph";
import { z } from "zod";
import { StateError } from "../../errors.ts";
import type { Annotations } from "../../expressions/expression.ts";
import { isRecord, parseJsonOrText } from "../../json.ts";
import { type Cell, type Cells, type ConversationState, mergeState } from "../../state/state.ts";

const FORMAT = 1;
const RECENT = 16;

/** What the turn marker and the model step leave for the nodes after them. */
export interface Note {
  /** Of two notes, the one with the higher number holds. */
  readonly number: number;
  /** The id of the last user message that was seen. */
  readonly user?: string;
  readonly userDigest?: string;
  /** That message, while its turn has yet to start. */
  readonly opening?: string;
  /** The agent's tools. A process that resumes a batch has no other way to learn them. */
  readonly tools?: readonly string[];
  readonly annotations?: Readonly<Record<string, Annotations>> | undefined;
  /** The last step, if it had calls. */
  readonly step?: string;
  readonly truncated?: boolean;
  /** toolrail made that step, to mend a refusal. */
  readonly mending?: boolean;
  /** For each call of the step whose arguments its tool's schema changes: the call, and the new arguments. */
  readonly parsed?: readonly (readonly [call: string, args: Record<string, unknown>])[];
}

export interface Saved {
  readonly conversation?: ConversationState;
  readonly note?: Note;
}

/** Each node reads what the last one wrote, so the latest few states are kept parsed. They are never changed. */
const recent: { readonly text: string; readonly saved: Saved }[] = [];
/** LangGraph applies a node's write twice: for its router, and for good. */
let lastMerge: readonly [current: string, update: string, merged: string] | undefined;

function remember(text: string, saved: Saved): void {
  if (recent.push({ text, saved }) > RECENT) recent.shift();
}

/** The state is kept as text, because checkpointers revive any object with an `lc` key, and a model can write one. */
export function writeSaved(saved: Saved): string {
  const { conversation, note } = saved;
  let text = `{"format":${FORMAT}`;
  if (conversation) {
    const { cells, turnCells, ...head } = conversation;
    text += `,"conversation":${JSON.stringify(head).slice(0, -1)},"cells":${cellsText(cells)},"turnCells":${cellsText(turnCells)}}`;
  }
  text += note ? `,"note":${JSON.stringify(note)}}` : "}";
  remember(text, saved);
  return text;
}

/** Each node's write is merged into the whole state, of which it changes a few cells. */
const cellTexts = new WeakMap<Cell, { readonly name: string; readonly text: string }>();

function cellsText(cells: Cells): string {
  let text = "";
  for (const name in cells) {
    const cell = cells[name] as Cell;
    let known = cellTexts.get(cell);
    if (known?.name !== name) {
      known = { name, text: `${JSON.stringify(name)}:${JSON.stringify(cell)}` };
      cellTexts.set(cell, known);
    }
    text += text === "" ? known.text : `,${known.text}`;
  }
  return `{${text}}`;
}

export function readSaved(text: string | undefined): Saved {
  if (text === undefined) return {};
  const known = recent.findLast((entry) => entry.text === text);
  if (known) return known.saved;
  const saved = parseJsonOrText(text);
  if (isRecord(saved) && saved.format === FORMAT) return saved;
  throw new StateError(
    `This thread's toolrail state is not in format ${FORMAT}. A newer toolrail wrote it, or something else wrote to its key.`,
  );
}

/** Idempotent, since node hooks write back the state that they were given. */
export function mergeSaved(current: string | undefined, update: string): string {
  if (current === undefined || current === update) return update;
  if (lastMerge?.[0] === current && lastMerge[1] === update) return lastMerge[2];
  const a = readSaved(current);
  const b = readSaved(update);
  const merged = writeSaved({
    conversation:
      a.conversation && b.conversation
        ? mergeState(a.conversation, b.conversation)
        : (a.conversation ?? b.conversation),
    note: (a.note?.number ?? 0) > (b.note?.number ?? 0) ? a.note : b.note,
  });
  lastMerge = [current, update, merged];
  return merged;
}

export const savedField = new ReducedValue(z.string().optional(), {
  reducer: (current, update) => (update === undefined ? current : mergeSaved(current, update)),
});
