import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call } from "./call.ts";
import type { Marked } from "./marks.ts";
import type { Scope } from "./memory.ts";
import type { FinishedCall } from "./prior.ts";

/** What is kept of a success. It is JSON text, which no checkpoint's serialiser can mistake for an object of its own. */
export interface Kept {
  readonly args?: string | undefined;
  readonly text?: string | undefined;
  readonly structured?: string | undefined;
  /** The success itself, in a memory that is never saved. */
  readonly whole?: FinishedCall | undefined;
}

/** What a success says. */
export interface Reading {
  /** The keys that it is about. */
  readonly keys: readonly string[];
  /** Nothing for a key of which it gives no evidence. */
  keptFor(key: string, mayKeepWhole?: boolean): Kept | undefined;
  /** What went wrong in an expression. */
  readonly error?: string | undefined;
}

/** What counts as evidence, for an `after` rule or a fact. */
export interface EvidenceTerms {
  readonly tool: ToolSet;
  readonly scope: Scope;
  readonly until: ToolSet | undefined;
  readonly maxAge: number | undefined;
  readonly earlierTurn: boolean;
  readonly isKeyed: boolean;
  /** Equal calls may give different keys. */
  readonly keysVary: boolean;
  /** Any other call of `tool` for the key voids it, until that call has failed. */
  readonly mustBeSettled: boolean;
  /** Whether this call is a lookup, whose latest word stands. */
  isLookup(call: Call): boolean;
  /** Whether this call is evidence though it failed. */
  takesFailureOf?(call: Call): boolean;
  /** The keys that a call voids or uses up. */
  ownKeys(call: Call): Marked;
  /** The keys of a call of `tool`, as far as its arguments tell. */
  expectedKeys(call: Call): readonly string[];
  /** The keys that a call of `tool` unsettles, where those are not the expected ones. */
  writtenKeys?(call: Call): Marked;
  read(call: Call, prior: FinishedCall): Reading;
}

/** The latest success for one key. */
export interface Evidence extends Kept {
  /** The readers it was kept for: a rule added later starts empty. */
  readonly for: string;
  readonly step: number;
  readonly serial: number;
  readonly at: number;
  readonly tool: string;
  /** With no key: stands for the call's tool and arguments. */
  readonly by?: string | undefined;
  /** For `earlierTurn`: the turn in which the wait began, and a digest of the output. */
  readonly waiting: readonly [turn: number, output: string] | undefined;
}

/** A rule or a fact, as evidence names it: by its id, and with the name of the paths that it reads. */
export type Reader = readonly [whole: string, trimmed: string];

export function readerOf(id: string, paths?: string): Reader {
  return [` ${id} `, paths === undefined ? ` ${id} ` : ` ${id}:${paths} `];
}
