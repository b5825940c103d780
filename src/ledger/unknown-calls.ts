import { RuleIndex } from "../engine/rule-index.ts";
import { UsageError } from "../errors.ts";
import type { Args } from "../expressions/expression.ts";
import type { Policy } from "../policy/policy.ts";
import { StoreBackend } from "../state/backend.ts";
import { CONVERSATION_SPACE, type Store } from "../state/store.ts";
import { type Transaction, TransactionRunner } from "../state/transactions.ts";
import { claimKey, endedCall, releaseRun, settleLate } from "./settlement.ts";
import {
  type Admission,
  type Entry,
  isUnsettled,
  readRecord,
  type StepRecord,
  type UnknownClaim,
  unknownClaims,
  withEntry,
  writeRecord,
} from "./step-record.ts";
import type { StoredCall } from "./stored-calls.ts";

/** A call that threw, crashed or has not yet returned. Its side effect may have happened. */
export interface UnknownCall {
  /** Unique in its conversation. */
  readonly id: string;
  readonly conversation: string;
  readonly step: string;
  readonly tool: string;
  readonly args: Args;
  readonly admittedAt: Date;
  readonly idempotencyKey: string;
}

/** The calls under a rule whose outcome is not known, oldest first. Calls that are running right now are among them. */
export async function listUnknownCalls(store: Store): Promise<UnknownCall[]> {
  const calls = (await store.unsettled()).flatMap(({ space, value }) => {
    const conversation = space.slice(CONVERSATION_SPACE.length);
    return claimsIn(value as unknown as Unsettled).map(({ step, clock, position, run }) => ({
      id: claimKey(clock, run.serial),
      conversation,
      step,
      tool: run.tool,
      args: JSON.parse(run.args),
      admittedAt: new Date(run.at),
      idempotencyKey: `${conversation}:${step}:${position}`,
    }));
  });
  return calls.sort((a, b) => a.admittedAt.getTime() - b.admittedAt.getTime());
}

/**
 * Records what you found out. `failed` takes back what a failure would; `succeeded` keeps it all, and grants no
 * evidence, as there is no output. Returns false if the call had been settled already.
 */
export async function settleUnknownCall(
  policy: Policy,
  store: Store,
  call: Pick<UnknownCall, "id" | "conversation" | "step">,
  outcome: "succeeded" | "failed",
): Promise<boolean> {
  if (outcome !== "succeeded" && outcome !== "failed")
    throw new UsageError(`The outcome is "succeeded" or "failed", not ${JSON.stringify(outcome)}.`);
  const ruleIndex = new RuleIndex(policy);
  const backend = new StoreBackend(call.conversation, store, undefined);
  const runner = new TransactionRunner(call.conversation, ruleIndex, backend, {}, Date.now, undefined);
  return backend.transact((memory) => {
    const transaction: Transaction = { runner, ruleIndex, memory, context: {}, now: new Date(), events: undefined };
    const claim = memory.get(unknownClaims, call.id);
    if (claim)
      return settleLate(
        transaction,
        claim.turn,
        claim.run,
        endedCall(transaction, claim.clock, claim.run, outcome, undefined),
      );
    const record = readRecord(transaction, call.step);
    const open = record && claimsIn(record).find(({ clock, run }) => claimKey(clock, run.serial) === call.id);
    const entry = open && record.entries[open.position];
    if (!entry) return false;
    const run: Admission = releaseRun(transaction, record, open.position, { ...open.run, outcome }, outcome);
    writeRecord(transaction, withEntry(record, open.position, { ...entry, status: "finished", run }));
    return true;
  });
}

type Unsettled = StepRecord | StoredCall<Entry> | UnknownClaim;

function claimsIn(value: Unsettled): UnknownClaim[] {
  if ("entry" in value) return [{ ...value, run: value.entry.run as Admission, unsettled: true }];
  if (!("entries" in value)) return [value];
  const { id: step, opening, turn } = value;
  return value.entries.flatMap((entry, position) =>
    isUnsettled(value, entry) ? { step, clock: opening.clock, turn, position, run: entry.run, unsettled: true } : [],
  );
}
