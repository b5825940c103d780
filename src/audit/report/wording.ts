import { outputText } from "../../json.ts";
import type { FactRead } from "../../rules/call.ts";
import type { RecordedCall } from "../../traces/recorded-events.ts";
import type { AuditError, CountedResultError, DecisionSummary, PlacedRecording } from "../findings.ts";
import type { Tally, Unchecked } from "../tally.ts";

export const IDLE = "its tools were never called";
export const RESULT_ERRORS = "Results that the policy could not read";

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** The result in a sentence. Input that was not read, or a rule that was not checked, never passes for clean. */
export function headline({
  violations,
  violatingConversations,
  conversations,
  calls,
  errors,
  notChecked,
  inconclusive,
}: Tally): string {
  const audited = `${count(conversations, "conversation")} (${count(calls, "call")})`;
  const found =
    violations > 0
      ? `${count(violations, "violation")} in ${violatingConversations.toLocaleString("en")} of ${audited}.`
      : inconclusive
        ? `Nothing to judge in ${audited}. ${inconclusive}`
        : `No violation in ${audited}.`;
  const unchecked = notChecked.size > 0 ? ` ${count(notChecked.size, "rule")} not checked.` : "";
  return `${errors.length > 0 ? "Incomplete: some input could not be read. In the rest: " : ""}${found}${unchecked}`;
}

export function logSummary({ decisions, refusals, changes, redacted }: NonNullable<Tally["log"]>): string {
  const result = changes > 0 ? `${changes.toLocaleString("en")} would change` : "all come out as they did live";
  const caveat = redacted ? " Parts of the log were redacted, and a rule that reads them can decide otherwise." : "";
  return `Replayed ${count(decisions, "logged decision")}, with ${count(refusals, "refusal")}: ${result}.${caveat}`;
}

export function whyNotChecked({ reason, conversations }: Unchecked, tally: Tally): string {
  return conversations === tally.conversations ? reason : `in ${count(conversations, "conversation")}, ${reason}`;
}

export function describeError({ file, line, message }: AuditError): string {
  return `${file}${line === null ? "" : `:${line}`}: ${message}`;
}

export function describeResultError(error: CountedResultError): string {
  const results = `${count(error.count, "result")} of ${shorten(error.tool, 80)}`;
  return `${shorten(error.message, 1000)} (${results}, first in ${error.file}, conversation ${error.conversation}, call ${error.call})`;
}

export function describePlace({ file, line }: PlacedRecording): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function describeCall({ tool, args }: RecordedCall, length: number): string {
  return `${shorten(tool, length)}(${shorten(outputText(args), length)})`;
}

export function describeChange({ was, now }: { was: DecisionSummary; now: DecisionSummary }): string {
  return `was ${describeDecision(was)}, and is now ${describeDecision(now)}`;
}

function describeDecision({ verdict, rules }: DecisionSummary): string {
  const names = rules.join(", ");
  if (verdict === "allow") return names ? `allowed with a warning (${names})` : "allowed";
  return `${verdict === "ask" ? "held for approval" : "refused"}${names && ` (${names})`}`;
}

/** Such as `order["A"] = {"open":false}`. */
export function describeFact({ fact, key, value }: FactRead, length: number): string {
  return shorten(`${fact}${key === undefined ? "" : `[${JSON.stringify(key)}]`} = ${JSON.stringify(value)}`, length);
}
