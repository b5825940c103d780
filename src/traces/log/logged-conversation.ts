import type { Moment, RecordedCall, StepEvent } from "../recorded-events.ts";
import type { LineOf } from "./log-line.ts";

interface OfCall {
  readonly step: StepEvent;
  readonly call: RecordedCall;
}

/** A line of the log, tied to the step and the call that it is about. */
export type LogEntry = { readonly moment: Moment } & (
  | { readonly type: "turn" }
  | { readonly type: "message"; readonly line: LineOf<"message"> }
  | { readonly type: "select"; readonly picked: readonly string[] }
  | ({ readonly type: "call"; readonly line: LineOf<"call">; readonly byHost: boolean } & OfCall)
  | ({ readonly type: "result"; readonly line: LineOf<"result"> } & OfCall)
  | { readonly type: "answer"; readonly line: LineOf<"answer">; readonly step: StepEvent }
  /** The step's calls are over. */
  | { readonly type: "close"; readonly step: StepEvent }
);

/** One conversation of a decision log, with every judgement in the order in which it was made. */
export interface LoggedConversation {
  readonly entries: readonly LogEntry[];
  /** It ran with the whole policy in `warn` mode. */
  readonly trial: boolean;
  /** Its host could not tell one turn from the next. */
  readonly turnless: boolean;
  /** Its first turns are in another file. */
  readonly startsMidway: boolean;
  readonly redacted: boolean;
  /** The paths of `context` that all its lines hold. Undefined if they hold all of it. */
  readonly contextPaths: readonly (readonly string[])[] | undefined;
}
