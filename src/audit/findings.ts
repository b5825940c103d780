import type { FactRead } from "../rules/call.ts";
import type { RecordedCall, StepEvent } from "../traces/recorded-events.ts";
import type { Recording } from "../traces/recording.ts";

export type Outcome = "succeeded" | "failed" | "unknown";

/** A decision, as far as two of them are compared. An answer that is not accepted is refused. */
export interface DecisionSummary {
  readonly verdict: "allow" | "refuse" | "ask";
  /** The rules that objected, in any mode. */
  readonly rules: readonly string[];
}

export interface BrokenRule {
  readonly rule: string;
  readonly message: string;
  /** The rule is in `warn` mode, so a live run would have gone on. */
  readonly warning: boolean;
  /** Why the rule could not be worked out. */
  readonly error: string | undefined;
  /** The clauses that were false, with their values, unless the message has them all. */
  readonly unmet: string | undefined;
  /** The earlier call that the rule looked at. */
  readonly evidence: RecordedCall | undefined;
  /** The entries of facts that the rule read. */
  readonly facts: readonly FactRead[] | undefined;
}

/** A call or an answer that the policy objects to, or that it decides otherwise than a decision log shows. */
export interface Finding {
  readonly step: StepEvent;
  /** Undefined for an answer. */
  readonly call: RecordedCall | undefined;
  readonly broken: readonly BrokenRule[];
  /** What the model would have been told. */
  readonly refusal: string;
  /** False if a decision log shows that it was stopped, which is no violation. */
  readonly happened: boolean;
  readonly change: { readonly was: DecisionSummary; readonly now: DecisionSummary } | undefined;
}

/** An expression that failed on a call's result, such as a fact's `key`. */
export interface ResultError {
  /** Counts from 0 in its conversation. */
  readonly call: number;
  readonly tool: string;
  readonly message: string;
}

/** The first place of an error that is the same for `count` results of a tool. */
export interface CountedResultError extends ResultError {
  readonly file: string;
  readonly conversation: number;
  count: number;
}

export interface PlacedRecording {
  readonly file: string;
  readonly index: number;
  readonly line: number | undefined;
  readonly recording: Recording;
}

export interface AuditedConversation extends PlacedRecording {
  /** Every call in order, numbered from 0. */
  readonly calls: ReadonlyMap<RecordedCall, { readonly number: number; outcome: Outcome }>;
  readonly findings: readonly Finding[];
  readonly resultErrors: readonly ResultError[];
  /** The parts of the policy that it could not show, each with the reason. */
  readonly skipped: ReadonlyMap<string, string>;
}

/** Input that could not be audited. */
export interface AuditError {
  readonly file: string;
  readonly line: number | null;
  readonly message: string;
}
