import { digest } from "../digest.ts";
import { MAX_CALLS, TOO_MANY_CALLS } from "../engine/built-ins.ts";
import { builtIn, type Decision, decide } from "../engine/decision.ts";
import { admit } from "../engine/effects.ts";
import { judge } from "../engine/gate.ts";
import { countThought, openStep } from "../engine/opening.ts";
import { canonicalJson } from "../json.ts";
import { rememberRejection } from "../rules/approve.ts";
import type { Work } from "../state/transactions.ts";
import { endOpenStep, noteOpenStep, openStepClock } from "./end-step.ts";
import { keepContext } from "./judged-context.ts";
import { runningSteps } from "./running.ts";
import { releaseRun } from "./settlement.ts";
import {
  type Draft,
  type Entry,
  type FrozenCall,
  type StepRecord,
  sceneFor,
  stepsOf,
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
}

export type ProposedCall = FrozenCall & { readonly ref?: string };

const REPLAYED = builtIn("call.replayed", {
  reason:
    "This very call has been started before, and may have taken effect. Check whether it did before you make a new one.",
});

const TOO_LATE = builtIn("call.replayed", {
  reason: "Its step was over before it could start here. If it is still wanted and has not been done, make a new call.",
});

/** Judges a step's calls in order and claims the admitted ones, or finds the step that was judged before. */
export function claimStep(work: Work, id: string, calls: readonly ProposedCall[], options: StepOptions): StepRecord {
  const { book, memory } = work;
  const found = options.id === undefined ? undefined : memory.get(stepsOf(work), id);
  let record = found?.entries && found;
  if (!record) {
    const overlap = options.overlap === true;
    if (!overlap) endOpenStep(work, id);
    const opening = openStep(book, memory, work.context, work.now, Boolean(options.truncated));
    const spent = options.id === undefined ? undefined : (found?.spent ?? []);
    record = { id, opening, turn: memory.turn, overlap, spent, serials: 0, entries: [], unsettled: false };
  }
  if (calls.length > MAX_CALLS && record.entries.length === 0 && !book.trial) record = refuseAll(work, record, calls);
  let { thoughts } = record.opening;
  for (const [position, call] of calls.entries()) {
    const known: Entry | undefined = record.entries[position];
    const { tool, args, ref } = call;
    if (!known) record = judgeEntry(work, record, position, { tool, args, ref, thoughts, attempt: 0 });
    else if (!isSameCall(known.proposed ?? known, call)) record = reviseEntry(work, record, position, call, true);
    thoughts = countThought(book, thoughts, call.tool, record.entries[position]?.run !== undefined);
  }
  if (record !== found) record = writeRecord(work, record);
  if (!record.overlap) noteOpenStep(work, record);
  return record;
}

function refuseAll(work: Work, record: StepRecord, calls: readonly ProposedCall[]): StepRecord {
  const entries = calls.map((call, position) => {
    const draft = { ...call, thoughts: 0, attempt: 0 };
    const decision = decide(call.tool, [TOO_MANY_CALLS], false);
    reportDecision(work, record, position, draft, decision);
    return withStatus(draft, "refused", decision, undefined);
  });
  return { ...record, entries };
}

/** Takes back or settles what a position has claimed, and judges a call in its place. */
export function reviseEntry(
  work: Work,
  record: StepRecord,
  position: number,
  call: FrozenCall,
  isProposal = false,
): StepRecord {
  const entry = record.entries[position] as Entry;
  const hasRun = entry.status === "running" || entry.status === "finished";
  const run = entry.run && releaseRun(work, record, position, entry.run, hasRun ? "unknown" : "withdrawn");
  const proposed = isProposal ? undefined : (entry.proposed ?? { tool: entry.tool, args: entry.args });
  const { ref, thoughts, attempt } = entry;
  return judgeEntry(work, record, position, {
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
  work: Work,
  record: StepRecord,
  position: number,
  draft: Draft,
  approved?: boolean,
): StepRecord {
  const { book, events } = work;
  const started = events ? performance.now() : 0;
  const { tool, args, thoughts, attempt } = draft;
  const [serial, at] = [record.serials, work.now.getTime()];
  const { context, now, session } = work;
  const call = { tool, args: session.parseArgs(args), context, now, step: record.opening.clock, serial };
  // An overlapping step may come from inside a call of the open one, as from a subagent.
  const running = runningSteps(work.memory, record.overlap ? openStepClock(work) : undefined);
  const scene = sceneFor(work, record.turn, record.opening.fresh, running);
  const isOver = record.turn !== work.memory.turn;
  const isSpent = record.spent?.includes(position) === true;
  const decision =
    isOver || (isSpent && isGuarded(work, tool))
      ? refuseReplay(work, tool, isSpent || attempt > 0)
      : judge(book, call, record.opening, { thoughts, approved }, scene);
  if (approved === false && !book.turnless) rememberRejection(call, scene);
  const run =
    decision.verdict === "allow"
      ? { tool, args, attempt, serial, at, receipts: admit(book, call, scene), context: keepContext(work, call) }
      : draft.run;
  const status = decision.verdict === "allow" ? "admitted" : decision.verdict === "ask" ? "waiting" : "refused";
  if (events) reportDecision(work, record, position, draft, decision, approved, performance.now() - started);
  return withEntry(record, position, withStatus(draft, status, decision, run), serial + 1);
}

/** Refuses a call that has not started, for a reason that is not a rule's. */
export function declineEntry(
  work: Work,
  record: StepRecord,
  position: number,
  message: string | undefined,
): StepRecord {
  const entry = record.entries[position] as Entry;
  if (entry.status === "refused" || entry.status === "finished") return record;
  const run = entry.run && releaseRun(work, record, position, entry.run, "withdrawn");
  const decision = declined(entry, message);
  reportDecision(work, record, position, entry, decision, undefined, 0);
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
  { events, context }: Work,
  { id, opening }: { readonly id: string; readonly opening: { readonly truncated: boolean } },
  position: number,
  { tool, args, attempt }: FrozenCall & { readonly attempt: number },
  decision: Decision,
  approved?: boolean,
  durationMs = 0,
): void {
  const answer = approved === undefined ? {} : { approved };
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
    truncated: opening.truncated,
    ...answer,
    ...(copy as Decision),
    durationMs,
  });
}

export function refuseReplay({ book }: Work, tool: string, hasStarted: boolean): Decision {
  return decide(tool, [hasStarted ? REPLAYED : TOO_LATE], book.trial);
}

export function isGuarded({ book }: Work, tool: string): boolean {
  return book.page(tool).rules.length > 0;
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
