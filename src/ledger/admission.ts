import { digest } from "../digest.ts";
import { MAX_CALLS, TOO_MANY_CALLS } from "../engine/built-ins.ts";
import { builtIn, type Decision, decide } from "../engine/decision.ts";
import { admit } from "../engine/effects.ts";
import { judge } from "../engine/gate.ts";
import { countThought, type Opening, openStep } from "../engine/opening.ts";
import { NO_ANNOTATIONS } from "../expressions/expression.ts";
import { canonicalJson } from "../json.ts";
import { loadedFields } from "../observe/events.ts";
import { rememberRejection } from "../rules/approve.ts";
import type { Transaction } from "../state/transactions.ts";
import { endOpenStep, noteOpenStep, openStepClock } from "./end-step.ts";
import { keepContext } from "./judged-context.ts";
import { runningSteps } from "./running.ts";
import { releaseRun } from "./settlement.ts";
import {
  type Draft,
  type Entry,
  type FrozenCall,
  readRecord,
  type StepRecord,
  spentPositions,
  viewFor,
  withEntries,
  withEntry,
  withStatus,
  writeRecord,
} from "./step-record.ts";

export interface StepOptions {
  /** Names the step, so that presenting it again finds the same decisions and runs no guarded call twice. */
  readonly id?: string | undefined;
  /** The response hit the token limit. */
  readonly truncated?: boolean | undefined;
  /** Other steps may start before this one ends, so only its own `end()` ends it. */
  readonly overlap?: boolean | undefined;
  /** @internal toolrail makes the step, to mend a refusal. */
  readonly mending?: boolean | undefined;
  /** @internal The calls come from inside another call. */
  readonly nested?: boolean | undefined;
  /** @internal The caller runs each admitted call at once and as it is, so the claim begins them, unless one waits. */
  readonly begins?: boolean | undefined;
}

export type ProposedCall = FrozenCall & { readonly ref?: string };

const REPLAYED = builtIn("call.replayed", {
  reason:
    "This very call has been started before, and may have taken effect. Check whether it did before you make a new one.",
});

const TOO_LATE = builtIn("call.replayed", {
  reason: "Its step was over before it could start here. If it is still wanted and has not been done, make a new call.",
});

const FORGOTTEN_TURN = builtIn("call.replayed", {
  reason: "The conversation was rewound into a turn that is too old to go on with. Ask the user for a new message.",
  remedy: "none",
});

/** Judges a step's calls in order and claims the admitted ones, or finds the step that was judged before. */
export function claimStep(
  transaction: Transaction,
  id: string,
  calls: readonly ProposedCall[],
  options: StepOptions,
): StepRecord {
  const { ruleIndex, memory } = transaction;
  const found = options.id === undefined ? undefined : readRecord(transaction, id);
  let record = found;
  if (!record) {
    const overlap = options.overlap === true;
    if (!overlap) endOpenStep(transaction, id);
    const opened = openStep(ruleIndex, memory, transaction.context, transaction.now, Boolean(options.truncated));
    const opening: Opening = options.mending
      ? { ...opened, mending: true }
      : options.nested
        ? { ...opened, nested: true }
        : opened;
    const spent = options.id === undefined ? undefined : spentPositions(transaction, id, calls.length);
    record = { id, opening, turn: memory.turn, overlap, spent, serials: 0, entries: [], unsettled: false };
  }
  if (calls.length > MAX_CALLS && record.entries.length === 0 && !ruleIndex.trial)
    record = refuseAll(transaction, record, calls);
  let { thoughts } = record.opening;
  for (const [position, call] of calls.entries()) {
    const known: Entry | undefined = record.entries[position];
    const { tool, args, ref } = call;
    if (!known) record = judgeEntry(transaction, record, position, { tool, args, ref, thoughts, attempt: 0 });
    else if (!isSameCall(known.proposed ?? known, call))
      record = reviseEntry(transaction, record, position, call, true);
    thoughts = countThought(ruleIndex, thoughts, call.tool, record.entries[position]?.run !== undefined);
  }
  if (options.begins && !found) record = withAllBegun(record);
  if (record !== found) record = writeRecord(transaction, record);
  if (!record.overlap) noteOpenStep(transaction, record);
  return record;
}

function withAllBegun(record: StepRecord): StepRecord {
  const { entries } = record;
  if (entries.some(({ status }) => status === "waiting")) return record;
  const begun = (entry: Entry): Entry =>
    entry.status === "admitted" ? withStatus(entry, "running", entry.decision, entry.run) : entry;
  return withEntries(record, entries.map(begun));
}

function refuseAll(transaction: Transaction, record: StepRecord, calls: readonly ProposedCall[]): StepRecord {
  const entries = calls.map((call, position) => {
    const draft = { ...call, thoughts: 0, attempt: 0 };
    const decision = decide(call.tool, [TOO_MANY_CALLS], false);
    reportDecision(transaction, record, position, draft, decision);
    return withStatus(draft, "refused", decision, undefined);
  });
  return { ...record, entries };
}

/** Takes back or settles what a position has claimed, and judges a call in its place. */
export function reviseEntry(
  transaction: Transaction,
  record: StepRecord,
  position: number,
  call: FrozenCall,
  isProposal = false,
): StepRecord {
  const entry = record.entries[position] as Entry;
  const hasRun = entry.status === "running" || entry.status === "finished";
  const run = entry.run && releaseRun(transaction, record, position, entry.run, hasRun ? "unknown" : "withdrawn");
  const proposed = isProposal ? undefined : (entry.proposed ?? { tool: entry.tool, args: entry.args });
  const { ref, thoughts, attempt } = entry;
  return judgeEntry(transaction, record, position, {
    tool: call.tool,
    args: call.args,
    proposed,
    ref,
    thoughts,
    attempt: attempt + Number(hasRun),
    run: run?.outcome === "withdrawn" ? undefined : run,
  });
}

export function judgeEntry(
  transaction: Transaction,
  record: StepRecord,
  position: number,
  draft: Draft,
  answer?: { readonly approved: boolean; readonly reason?: string | undefined },
): StepRecord {
  const approved = answer?.approved;
  const { ruleIndex, events } = transaction;
  const started = events ? performance.now() : 0;
  const { tool, args, thoughts, attempt } = draft;
  const [serial, at] = [record.serials, transaction.now.getTime()];
  const { context, now, runner } = transaction;
  const call = {
    tool,
    args: runner.parseArgs(args),
    context,
    now,
    annotations: ruleIndex.annotationsOf(tool),
    takes: ruleIndex.toolArgs?.get(tool),
    step: record.opening.clock,
    serial,
  };
  // An overlapping step may come from inside a call of the open one, as from a subagent.
  const running = runningSteps(transaction.memory, record.overlap ? openStepClock(transaction) : undefined);
  const view = viewFor(transaction, record.turn, record.opening.fresh, running);
  const isOver = record.turn !== transaction.memory.turn;
  const isSpent = record.spent?.includes(position) === true;
  const judged =
    isOver || (isSpent && isGuarded(transaction, tool))
      ? refuseReplay(transaction, tool, isSpent || attempt > 0)
      : transaction.memory.isTurnForgotten && !ruleIndex.turnless
        ? decide(tool, [FORGOTTEN_TURN], ruleIndex.trial)
        : judge(ruleIndex, call, record.opening, { thoughts, approved }, view);
  const decision = approved === false && judged.verdict === "refuse" ? withReason(judged, answer?.reason) : judged;
  if (approved === false && !ruleIndex.turnless) rememberRejection(call, view);
  const run =
    decision.verdict === "allow"
      ? {
          tool,
          args,
          attempt,
          serial,
          at,
          receipts: admit(ruleIndex, call, view),
          context: keepContext(transaction, call),
        }
      : draft.run;
  const status = decision.verdict === "allow" ? "admitted" : decision.verdict === "ask" ? "waiting" : "refused";
  if (events) reportDecision(transaction, record, position, draft, decision, approved, performance.now() - started);
  return withEntry(record, position, withStatus(draft, status, decision, run), serial + 1);
}

export function withReason<Refusal extends Pick<Decision, "message">>(refusal: Refusal, reason: unknown): Refusal {
  if (typeof reason !== "string" || reason.trim() === "") return refusal;
  return { ...refusal, message: `${refusal.message} Their reason: ${reason.trim()}` };
}

/** Refuses a call that has not started, for a reason that is not a rule's. */
export function declineEntry(
  transaction: Transaction,
  record: StepRecord,
  position: number,
  message: string | undefined,
): StepRecord {
  const entry = record.entries[position] as Entry;
  if (entry.status === "refused" || entry.status === "finished") return record;
  const run = entry.run && releaseRun(transaction, record, position, entry.run, "withdrawn");
  const decision = declined(entry, message);
  reportDecision(transaction, record, position, entry, decision, undefined, 0);
  return withEntry(
    record,
    position,
    withStatus(entry, "refused", decision, run?.outcome === "withdrawn" ? undefined : run),
  );
}

export function declined({ tool, status, decision }: Entry, message: string | undefined): Decision {
  return {
    ...decision,
    verdict: "refuse",
    rules: status === "waiting" ? decision.rules : ["call.declined"],
    message: message ?? `${tool} was not run: it was not approved. Do not retry. Tell the user.`,
  };
}

export function reportDecision(
  { events, context, ruleIndex, loaded }: Transaction,
  { id, opening }: { readonly id: string; readonly opening: Pick<Opening, "truncated" | "mending"> },
  position: number,
  { tool, args, attempt }: FrozenCall & { readonly attempt: number },
  decision: Decision,
  approved?: boolean,
  durationMs = 0,
): void {
  const answer = approved === undefined ? {} : { approved };
  const annotations = ruleIndex.annotationsOf(tool);
  // A copy, so that a listener can't change the decision.
  const copy: Decision | undefined = events && JSON.parse(JSON.stringify(decision));
  events?.push({
    type: "call",
    step: id,
    position,
    attempt,
    tool,
    args: JSON.parse(args),
    context,
    ...(annotations !== NO_ANNOTATIONS && { annotations }),
    truncated: opening.truncated,
    ...(opening.mending && { mending: true }),
    ...answer,
    ...loadedFields(loaded),
    ...(copy as Decision),
    durationMs,
  });
}

export function refuseReplay({ ruleIndex }: Transaction, tool: string, hasStarted: boolean): Decision {
  return decide(tool, [hasStarted ? REPLAYED : TOO_LATE], ruleIndex.trial);
}

export function isGuarded({ ruleIndex }: Transaction, tool: string): boolean {
  return ruleIndex.forTool(tool).rules.length > 0;
}

export function isSameCall(one: FrozenCall, other: FrozenCall): boolean {
  return (
    one.tool === other.tool &&
    (one.args === other.args || canonicalJson(JSON.parse(one.args)) === canonicalJson(JSON.parse(other.args)))
  );
}

/** Binds an answer to one call with exactly these arguments, once. It can be worked out again after a restart. */
export function approvalId(
  conversation: string,
  step: string,
  position: number,
  { tool, args, attempt }: Entry,
): string {
  return digest(canonicalJson([conversation, step, position, attempt, tool, JSON.parse(args)]));
}
