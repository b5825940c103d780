import type { Decision } from "../engine/decision.ts";
import type { Annotations, Args, Context } from "../expressions/expression.ts";
import { isPromise } from "../realm.ts";
import type { Outcome } from "../rules/call.ts";
import type { PiiKind } from "../rules/detect-pii.ts";
import type { LoadedValue, LoadedValues } from "../rules/loaded-values.ts";

interface EventBase {
  readonly conversation: string;
  /** Grows with each turn of the conversation, though not by one. */
  readonly turn: number;
  /** Milliseconds since 1970. */
  readonly at: number;
  /** The policy's name. */
  readonly policy?: string;
  readonly mode: "enforce" | "warn";
  /** The host can't tell one turn from the next. */
  readonly turnless?: true;
}

interface CallPlace {
  readonly step: string;
  readonly position: number;
  /** Counts from 0, and grows when a call that has run is run again. */
  readonly attempt: number;
  readonly tool: string;
}

export type EventBody =
  | { readonly type: "turn" }
  /** What a person sent. It is reported only if the policy reads that. */
  | { readonly type: "message"; readonly text: string }
  | { readonly type: "select"; readonly picked: readonly string[]; readonly error?: string }
  | (CallPlace &
      Decision & {
        readonly type: "call";
        readonly args: Args;
        /** The tool's MCP annotations, if it has any. */
        readonly annotations?: Annotations;
        readonly context: Context;
        readonly truncated: boolean;
        /** toolrail made the call, to mend a refusal. */
        readonly mending?: true;
        /** The person's answer, when the call is judged again after it. */
        readonly approved?: boolean;
        /** The host will not hear the answer before the call runs, so it has claimed the call as if approved. */
        readonly assumed?: true;
        /** The loaded facts that its rules read, if the policy has any. */
        readonly loaded?: readonly LoadedValue[];
        readonly durationMs: number;
      })
  | (CallPlace & {
      readonly type: "result";
      readonly outcome: Outcome;
      readonly text?: string;
      /** The JSON of `result`, where that is not the text. */
      readonly structured?: string;
      readonly threw?: true;
      /** It came back flagged as an error. */
      readonly isError?: true;
      /** Its outcome is unknown only because its output looks like an error. `success` overrides that. */
      readonly looksLikeError?: true;
      /** What went wrong in the expressions that take keys and values from its output. */
      readonly errors?: readonly string[];
    })
  | {
      readonly type: "answer";
      readonly text: string;
      readonly context: Context;
      readonly truncated: boolean;
      readonly malformed: boolean;
      readonly stopped: boolean;
      readonly status: "final" | "retry" | "failed";
      readonly reasons: readonly string[];
      readonly warnings: readonly string[];
      readonly signal?: string | null;
      readonly loaded?: readonly LoadedValue[];
    }
  /** A step ended the turn: a terminal tool succeeded, or a capped turn ran out of retries. */
  | {
      readonly type: "end";
      readonly status: "final" | "failed";
      readonly reasons: readonly string[];
      readonly tool?: string;
    }
  /** The store failed. */
  | { readonly type: "error"; readonly message: string };

/** What a `call` or an `answer` says of how much of it may be written down. */
export interface PrivacyFields {
  /** The paths in `context` that the policy reads. */
  readonly contextPaths?: readonly (readonly string[])[];
  /** The kinds of personal data that the policy keeps out of arguments. */
  readonly pii?: readonly PiiKind[];
  /** Those that this call's arguments should not hold, if it may hold some. */
  readonly piiInArgs?: readonly PiiKind[];
}

export type DecisionEvent = EventBase & EventBody & PrivacyFields;

/** Hears of every decision. What it throws or returns changes none. */
export type DecisionListener = (event: DecisionEvent) => unknown;

const reported = new WeakSet<DecisionListener>();

export function notify(listener: DecisionListener, event: DecisionEvent): void {
  const report = (error: unknown): void => {
    if (!reported.has(listener))
      console.warn("toolrail: an onDecision listener threw. Decisions are not affected.", error);
    reported.add(listener);
  };
  try {
    const result = listener(event);
    if (isPromise(result)) result.catch(report);
  } catch (error) {
    report(error);
  }
}

/** What has been read of the loaded facts since the last event, as a copy that a listener can't change them through. */
export function loadedFields(loaded: LoadedValues | undefined): { readonly loaded: LoadedValue[] } | undefined {
  const used = loaded?.takeUsed();
  return used && { loaded: structuredClone(used) };
}
