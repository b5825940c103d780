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

/** What the calls of a tool, or those with these arguments, come back with. It has one of the last four keys. */
export interface GivenResult {
  /** A name or a glob. */
  readonly tool: string;
  readonly args?: Readonly<Record<string, unknown>>;
  readonly result?: unknown;
  /** The message of an error, after which the outcome is unknown. */
  readonly throws?: string;
  /** The message of a `ToolFailure`. */
  readonly fails?: string;
  /** The tool runs. */
  readonly real?: true;
}

/** The results of the calls in one recorded conversation, in any format that `audit` reads. */
export interface RecordedResults {
  readonly recording: string;
  /** Its number in the file, or its id. Needed if the file has several. */
  readonly conversation?: number | string;
}

export interface EvalCase {
  /** By default the first message. */
  readonly name?: string;
  /** One user message, or one for each turn. By default those of the recording in `results`. */
  readonly input?: string | readonly string[];
  readonly context?: Readonly<Record<string, unknown>>;
  /** With these no tool runs, and a call that has no result here fails the trial. */
  readonly results?: readonly (GivenResult | RecordedResults)[];
  readonly expect: Expectation;
}

export function messagesOf({ input = [] }: EvalCase): readonly string[] {
  return typeof input === "string" ? [input] : input;
}

export function nameOf(evalCase: EvalCase): string {
  const recorded = recordingOf(evalCase);
  const file = recorded?.recording.split(/[\\/]/).at(-1) ?? "";
  return evalCase.name ?? messagesOf(evalCase)[0] ?? [file, recorded?.conversation ?? []].flat().join(" ");
}

export function recordingOf({ results = [] }: EvalCase): RecordedResults | undefined {
  return results.find((entry) => "recording" in entry);
}

export function patternsOf(entry: CallPattern | readonly CallPattern[] | undefined): CallPattern[] {
  return [entry ?? []].flat();
}

export function toolOf(pattern: CallPattern): string {
  return typeof pattern === "string" ? pattern : pattern.tool;
}
