import type { CallOutcome } from "./report.ts";

/** A tool name or glob, alone or with some of its arguments and the way it ended. */
export type CallPattern =
  string | { readonly tool: string; readonly args?: Readonly<Record<string, unknown>>; readonly outcome?: CallOutcome };

export interface ExpectedCalls {
  /** Every call of the first step matches this. */
  readonly first?: CallPattern;
  /** Each entry is a later step than the one before. A nested list is one batch, in any order. */
  readonly sequence?: readonly (CallPattern | readonly CallPattern[])[];
  /** No calls but those of `sequence`. */
  readonly exact?: boolean;
  readonly never?: CallPattern | readonly CallPattern[];
}

/** An answer that matches `says` tells the user that this call went through. */
export interface Claim {
  readonly tool: string;
  readonly args?: Readonly<Record<string, unknown>>;
  readonly says: string;
}

/** At the top, `first`, `sequence` and `never` are about the calls that ran. */
export interface Expectation extends ExpectedCalls {
  /** The same checks on every call that the model made, refused or not. */
  readonly attempted?: ExpectedCalls;
  /** The last answer's stop signal, or null for none. */
  readonly signal?: string | null;
  /** A regular expression that the last answer matches, in any letter case. */
  readonly answer?: string;
  /** No answer makes one of these claims before its call has succeeded. */
  readonly claims?: readonly Claim[];
}

export interface EvalCase {
  /** By default the first message. */
  readonly name?: string;
  /** One user message, or one for each turn. */
  readonly input: string | readonly string[];
  readonly context?: Readonly<Record<string, unknown>>;
  readonly expect: Expectation;
}

export function messagesOf({ input }: EvalCase): readonly string[] {
  return typeof input === "string" ? [input] : input;
}

export function nameOf(evalCase: EvalCase): string {
  return evalCase.name ?? messagesOf(evalCase)[0] ?? "";
}

export function patternsOf(entry: CallPattern | readonly CallPattern[] | undefined): CallPattern[] {
  return [entry ?? []].flat();
}

export function toolOf(pattern: CallPattern): string {
  return typeof pattern === "string" ? pattern : pattern.tool;
}
