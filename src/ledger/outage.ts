import { closeStep } from "../engine/close-step.ts";
import { builtIn, type Decision, decide } from "../engine/decision.ts";
import { openStep } from "../engine/opening.ts";
import type { FailedTurn } from "../engine/turn.ts";
import type { Transaction } from "../state/transactions.ts";
import { type ProposedCall, reportDecision } from "./admission.ts";
import { type Entry, type FrozenCall, type StepRecord, viewFor } from "./step-record.ts";

const UNAVAILABLE = builtIn("store.unavailable", {
  reason: "The store that keeps track of the rules is unavailable.",
  remedy: "wait",
});

export const UNCHECKED_ANSWER: Omit<FailedTurn, "calls"> = {
  status: "failed",
  reasons: ["store.unavailable"],
  message: "The store is unavailable, so it is not known whether a call is still owed.",
  warnings: [],
};

export const ANSWER_IN_FORGOTTEN_TURN: Omit<FailedTurn, "calls"> = {
  status: "failed",
  reasons: ["call.replayed"],
  message: "The conversation was rewound into a turn so old that it is not known whether a call is still owed.",
  warnings: [],
};

export function refuseOffline(
  transaction: Transaction,
  step: Pick<StepRecord, "id" | "opening">,
  position: number,
  call: FrozenCall,
): Decision {
  const decision = decide(call.tool, [UNAVAILABLE], transaction.ruleIndex.trial);
  reportDecision(transaction, step, position, { tool: call.tool, args: call.args, attempt: 0 }, decision);
  return decision;
}

/** Refuses a whole step while the store is down. The refusals are counted, so that the turn still comes to an end. */
export function refuseStepOffline(
  transaction: Transaction,
  id: string,
  calls: readonly ProposedCall[],
  truncated: boolean,
): StepRecord {
  const { ruleIndex, memory, context, now } = transaction;
  const opening = openStep(ruleIndex, memory, context, now, truncated);
  const entries = calls.map(
    (call, position): Entry => ({
      ...call,
      thoughts: 0,
      attempt: 0,
      status: "refused",
      decision: refuseOffline(transaction, { id, opening }, position, call),
    }),
  );
  const reports = entries.map(({ tool, args, ref, decision }) => ({
    tool,
    args,
    ref,
    refusedBy: decision.rules,
    ended: undefined,
  }));
  closeStep(ruleIndex, opening, reports, viewFor(transaction, memory.turn), context, now);
  return { id, opening, turn: memory.turn, overlap: false, spent: undefined, serials: 0, entries, unsettled: false };
}
