import type { Context } from "../expressions/expression.ts";
import type { Scene } from "../rules/call.ts";
import type { FirstRule } from "../rules/first.ts";
import type { Memory } from "../rules/memory.ts";
import { pendingFirsts } from "./first.ts";
import type { Rulebook } from "./rule-index.ts";
import { readTurn } from "./turn.ts";

/** What held when a step began. All its calls are judged by this, however late. */
export interface Opening {
  readonly clock: number;
  readonly capped: boolean;
  readonly fresh: boolean;
  readonly thoughts: number;
  readonly truncated: boolean;
  /** The ids of pending `first` rules. */
  readonly first: readonly string[];
}

export function sceneOf(book: Rulebook, memory: Memory, fresh: boolean, running?: ReadonlySet<number>): Scene {
  return { memory, tools: book.tools, fresh, running };
}

export function openStep(
  book: Rulebook,
  memory: Memory,
  context: Context,
  now: Date,
  truncated: boolean,
  running?: ReadonlySet<number>,
): Opening {
  const { capped, fresh, thoughts } = readTurn(memory);
  const first = pendingFirsts(book, sceneOf(book, memory, fresh, running), context, now).map((rule) => rule.id);
  return { clock: memory.tick(), capped, fresh, thoughts, truncated, first };
}

export function firstsOf(book: Rulebook, { first }: Opening): readonly FirstRule[] {
  return first.length === 0 ? (first as readonly never[]) : book.firstRules.filter((rule) => first.includes(rule.id));
}

/** The count of thoughts in a row after one more call. */
export function countThought(book: Rulebook, thoughts: number, tool: string, admitted: boolean): number {
  return tool === book.thinkTool ? thoughts + Number(admitted) : 0;
}
