import type { FactRead } from "../../rules/call.ts";
import type {
  AuditError,
  AuditedConversation,
  BrokenRule,
  CountedResultError,
  DecisionSummary,
  Outcome,
} from "../findings.ts";
import type { SplitGroup } from "../split.ts";
import type { RuleCount, Tally } from "../tally.ts";

interface Place {
  readonly file: string;
  /** Counts from 0 in its file. */
  readonly conversation: number;
  /** Counts from 0 in its conversation. Null for an answer, as are `tool` and `args`. */
  readonly call: number | null;
  readonly tool: string | null;
  readonly args: Readonly<Record<string, unknown>> | null;
}

/** One rule broken by a call that ran, or by an answer that was given. */
export interface Violation extends Place {
  readonly rule: string;
  readonly message: string;
  /** Why the rule could not be worked out. */
  readonly error?: string;
  /** The clauses that were false, with their values, unless the message has them all. */
  readonly unmet?: string;
  /** The entries of facts that it read. */
  readonly facts?: readonly FactRead[];
  /** How the call ended. An answer that was given has `succeeded`. */
  readonly outcome: Outcome;
}

/** One rule that refuses a call or an answer which a decision log shows was stopped. */
export interface Refusal extends Place {
  readonly rule: string;
  readonly message: string;
  /** Why the rule could not be worked out. */
  readonly error?: string;
  /** The clauses that were false, with their values, unless the message has them all. */
  readonly unmet?: string;
  /** The entries of facts that it read. */
  readonly facts?: readonly FactRead[];
}

/** A decision that comes out otherwise than in a decision log. */
export interface Change extends Place {
  readonly was: DecisionSummary;
  readonly now: DecisionSummary;
}

export interface AuditReport {
  readonly conversations: number;
  readonly calls: number;
  readonly violatingConversations: number;
  /** For each rule that was checked: its violations, the conversations that they are in, and how many are errors. */
  readonly rules: Readonly<Record<string, Readonly<Omit<RuleCount, "refusals">>>>;
  /** With `by`: the counts for each value of that label, or why there are none. */
  readonly split?: { readonly by: string; readonly groups: readonly SplitGroup[]; readonly error?: string };
  /** The ids of the rules that at least one conversation could not show. */
  readonly notChecked: readonly string[];
  /** Input that was not audited. Unless this is empty, the counts cover only the rest. */
  readonly errors: readonly AuditError[];
  /** Errors in what the policy takes from results, such as a fact's `key` or `value`. Present if there are any. */
  readonly resultErrors?: readonly Readonly<CountedResultError>[];
  /** Why finding no violation proves nothing: there was no call, or none that a rule covers. */
  readonly inconclusive?: string;
  readonly violations: readonly Violation[];
  /** Present if there are any or a decision log was read, and `changes` only in the second case. */
  readonly refusals?: readonly Refusal[];
  readonly changes?: readonly Change[];
}

export interface Entries {
  readonly violations: Violation[];
  readonly refusals: Refusal[];
  readonly changes: Change[];
}

export function totalsOf(tally: Tally): Omit<AuditReport, keyof Entries> {
  const { conversations, calls, violatingConversations, notChecked, errors, inconclusive, split } = tally;
  const rules = Object.fromEntries(tally.byRule().map(([id, { refusals: _, ...counts }]) => [id, counts]));
  const error = split?.problem;
  return {
    conversations,
    calls,
    violatingConversations,
    rules,
    ...(split && {
      split: { by: split.by, ...(error ? { groups: [], error } : { groups: split.groups(Object.keys(rules)) }) },
    }),
    notChecked: [...notChecked.keys()],
    errors,
    ...(tally.resultErrors.length > 0 && { resultErrors: tally.resultErrors }),
    ...(inconclusive && { inconclusive }),
  };
}

export function addEntries({ file, index: conversation, calls, findings }: AuditedConversation, into: Entries): void {
  for (const { call, broken, happened, change } of findings) {
    const judged = call && calls.get(call);
    const [number, tool, args] = [judged?.number ?? null, call?.tool ?? null, call?.args ?? null];
    const outcome = judged?.outcome ?? "succeeded";
    // Written out, since a spread here is 2% of an audit.
    for (const cause of broken) {
      const { rule, message } = cause;
      if (happened)
        into.violations.push(
          withCause({ file, conversation, call: number, tool, args, rule, message, outcome }, cause),
        );
      else into.refusals.push(withCause({ file, conversation, call: number, tool, args, rule, message }, cause));
    }
    if (change) into.changes.push({ file, conversation, call: number, tool, args, ...change });
  }
}

function withCause<Entry>(entry: Entry, { error, unmet, facts }: BrokenRule): Entry {
  const explained = facts || unmet ? { ...entry, ...(unmet && { unmet }), ...(facts && { facts }) } : entry;
  return error === undefined ? explained : { ...explained, error };
}
