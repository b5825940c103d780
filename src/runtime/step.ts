import type { Decision } from "../engine/decision.ts";
import type { Ending } from "../engine/ending.ts";
import { readTurn, type TurnEnd } from "../engine/turn.ts";
import { UsageError } from "../errors.ts";
import type { Args } from "../expressions/expression.ts";
import { isRecord } from "../json.ts";
import { approvalId, declined, declineEntry, judgeEntry, type ProposedCall } from "../ledger/admission.ts";
import { endStep } from "../ledger/end-step.ts";
import {
  beginCall,
  type Finish,
  finishCall,
  isRunningElsewhere,
  type Start,
  suspendCall,
} from "../ledger/execution.ts";
import { refuseOffline } from "../ledger/outage.ts";
import { type Admission, type Entry, readRecord, type StepRecord, writeRecord } from "../ledger/step-record.ts";
import type { ThinkTool } from "../policy/think-tool.ts";
import { LoadedValues } from "../rules/loaded-values.ts";
import type { Transaction, TransactionRunner } from "../state/transactions.ts";
import {
  type ApprovalAnswer,
  type ApprovalRequest,
  type CallResult,
  type Execute,
  freeze,
  readAnswers,
  type ToolCall,
} from "./calls.ts";
import { executeStarted, unstartedResult } from "./execute.ts";
import { runJudging } from "./loading.ts";
import { type Begun, StartedCall, startCall } from "./run-call.ts";
import { type StandIn, standIns } from "./stand-in.ts";

/** One model response with calls, judged. Run its calls in any order, or at once. */
export class Step {
  readonly #runner: TransactionRunner;
  readonly #thinkTool: ThinkTool | undefined;
  #record: StepRecord;
  /** It was refused because the store was down, so there is no record to go back to. */
  readonly #isOffline: boolean;
  /** The runs begun through this object, by position. Null once finished. */
  readonly #begun: (Admission | null | undefined)[] = [];
  /** Declines that the store could not be told of. The calls' claims are withdrawn when the step ends. */
  #unsaved: Map<number, Decision> | undefined;

  /** How many of the calls that its claim began are still out. The last to finish ends the step, in one transaction. */
  #out = 0;
  #end: Finish["stepEnd"];

  /** What was loaded to judge its calls, for one that is changed or run again. */
  #loaded: LoadedValues | undefined;

  /** @internal */
  constructor(
    runner: TransactionRunner,
    thinkTool: ThinkTool | undefined,
    record: StepRecord,
    isOffline: boolean,
    loaded?: LoadedValues,
  ) {
    this.#loaded = loaded;
    this.#runner = runner;
    this.#thinkTool = thinkTool;
    this.#record = record;
    this.#isOffline = isOffline;
  }

  get id(): string {
    return this.#record.id;
  }

  get calls(): (ToolCall & { readonly args: Args })[] {
    return this.#record.entries.map(({ tool, args, ref }) => ({
      tool,
      args: JSON.parse(args),
      ...(ref !== undefined && { ref }),
    }));
  }

  /** @internal The same, with their arguments as they were judged: as JSON text. */
  get frozenCalls(): readonly ProposedCall[] {
    return this.#record.entries;
  }

  /** The latest decision on each call. Only `run` and `begin` let one start. */
  get decisions(): Decision[] {
    return this.#record.entries.map((entry) => entry.decision);
  }

  /** The calls that wait for a person. */
  get waiting(): ApprovalRequest[] {
    const { entries } = this.#record;
    if (!entries.some(({ status }) => status === "waiting")) return [];
    return entries.flatMap((entry, position) => {
      if (entry.status !== "waiting") return [];
      const { tool, args, decision } = entry;
      return {
        id: approvalId(this.#runner.id, this.id, position, entry),
        position,
        tool,
        args: JSON.parse(args),
        rules: decision.rules,
        message: decision.message,
      };
    });
  }

  /** Judges each answered call again. Anything but `{ id, approved }` with a waiting call's id approves nothing. */
  async approve(answers: ApprovalAnswer | readonly ApprovalAnswer[]): Promise<void> {
    const byId = readAnswers(answers);
    const asked = this.waiting;
    // A person may have taken hours.
    if (this.#runner.ruleIndex.loads) this.#loaded = new LoadedValues([], true);
    await this.#change((transaction, found) =>
      found.entries.reduce((record, entry, position) => {
        const answer =
          entry.status === "waiting" ? byId.get(approvalId(this.#runner.id, this.id, position, entry)) : undefined;
        return answer ? judgeEntry(transaction, record, position, entry, answer) : record;
      }, found),
    );
    for (const { id, position } of asked)
      if (byId.get(id)?.approved) this.#runner.approved = (this.#runner.approved ?? new Set()).add(this.#key(position));
  }

  /** Refuses a call that has had no effect, and gives back what it claimed. One begun elsewhere is left alone. */
  async decline(position: number, message?: string): Promise<void> {
    const entry = this.#entry(position);
    const own = this.#begun[position];
    const isSaved = await this.#change((transaction, record) =>
      isRunningElsewhere(record, position, own) ? record : declineEntry(transaction, record, position, message),
    );
    if (!isSaved) this.#unsaved = (this.#unsaved ?? new Map()).set(position, declined(entry, message));
    this.#begun[position] = undefined;
  }

  /** Call it right before the side effect, which may happen only on `allow`. Pass `actual` if the call has changed. */
  async begin(position: number, actual?: ToolCall): Promise<Decision & { readonly idempotencyKey: string }> {
    const { standIn, ...begun } = await this.start(position, actual);
    if (!standIn) return begun;
    await this.decline(position);
    throw new UsageError(
      "This eval gives its tools' results, and begin() would let the tool run. Use run() or runStep().",
    );
  }

  /** @internal For a host, which runs the tool or what stands in for it. */
  async start(position: number, actual?: ToolCall): Promise<Begun> {
    const { decision } = await this.#start(position, actual);
    const standIn = decision.verdict === "allow" ? this.#standIn(position) : undefined;
    return { ...decision, idempotencyKey: this.#key(position), standIn };
  }

  /** Records how a call that was begun came back. */
  async finish(position: number, ending: Ending): Promise<CallResult> {
    if (!isRecord(ending) || !("output" in ending || "thrown" in ending || "failed" in ending))
      throw new UsageError(
        "Say how the call ended: { output }, { output, isError: true }, { output, failed: true } or { thrown }.",
      );
    const { decision, tool, args, attempt, status, run: latest } = this.#entry(position);
    // A host may begin a call in one place and finish it in another.
    const own = this.#begun[position];
    const run = own === undefined && status === "running" ? latest : own;
    if (!run && !this.#runner.ruleIndex.trial)
      throw new UsageError(`The call at position ${position} (${tool}) has not begun, or has finished already.`);
    const finished = run ?? { tool, args, attempt, serial: -1, at: 0, receipts: [] };
    this.#begun[position] = null;
    const mode = this.#out > 0 && --this.#out === 0 ? "last" : "online";
    const { record, ended, stepEnd } = await this.#runner.run(
      (transaction) => finishCall(transaction, this.#record, position, finished, ending, mode),
      (transaction) => finishCall(transaction, this.#record, position, finished, ending, "offline"),
    );
    this.#record = record;
    this.#end ??= stepEnd;
    const [outcome, text, isError] = [
      ended.outcome as CallResult["status"],
      ended.prior?.text ?? "",
      ended.error === "flagged",
    ];
    return "thrown" in ending
      ? { status: outcome, text, isError, error: ending.thrown, decision }
      : { status: outcome, text, isError, output: ending.output, decision };
  }

  /** Says that a begun call was interrupted before its side effect. It may begin again under the same claim. */
  async suspend(position: number): Promise<void> {
    this.#entry(position);
    const own = this.#begun[position];
    this.#begun[position] = undefined;
    this.#record =
      (await this.#runner.run(
        (transaction) => suspendCall(transaction, this.id, position, own),
        () => undefined,
      )) ?? this.#record;
  }

  /** @internal For a host that saves nothing of an interrupted call: keeps what its subagents have done for the resume. */
  async carryChanges(): Promise<void> {
    const { backend } = this.#runner;
    if (backend.clock <= this.#record.opening.clock) return;
    const carried = backend.changes();
    await this.#change((_, record) => ({ ...record, carried }));
  }

  /** Begins, executes and finishes one call, if it is allowed. It answers the think tool itself. */
  async run(position: number, execute: Execute, actual?: ToolCall): Promise<CallResult> {
    const started = await startCall(this, position, { actual });
    return started instanceof StartedCall
      ? this.#execute(started, position, execute, actual)
      : unstartedResult(started);
  }

  /** @internal Runs every call of a step that was claimed with `begins`. */
  runAll(execute: Execute): Promise<CallResult>[] {
    const { entries } = this.#record;
    for (const { status } of entries) if (status === "running") this.#out++;
    return entries.map(({ status, decision, run }, position) => {
      if (status === "refused") return Promise.resolve(unstartedResult(decision));
      if (status !== "running") return this.run(position, execute);
      this.#begun[position] = run;
      const started = new StartedCall(this, position, this.#key(position), undefined, this.#standIn(position));
      return this.#execute(started, position, execute);
    });
  }

  /** Ends the step, and says if that ended the turn. The conversation's next plan, step, answer or turn does so too. */
  async end(): Promise<TurnEnd | undefined> {
    if (this.#end) return this.#end.turn;
    const offline = ({ memory }: Transaction): TurnEnd | undefined => readTurn(memory).ended;

    return this.#isOffline
      ? this.#runner.backend.offline((memory) => readTurn(memory).ended)
      : this.#runner.run((transaction) => endStep(transaction, this.id), offline);
  }

  #execute(started: StartedCall, position: number, execute: Execute, actual?: ToolCall): Promise<CallResult> {
    const { tool, args } = this.#entry(position);
    const call = { tool: actual?.tool ?? tool, args: actual?.args ?? JSON.parse(args) };
    return executeStarted(started, call, execute, this.#thinkTool);
  }

  #standIn(position: number): StandIn | undefined {
    const { tool, args } = this.#entry(position);
    return tool === this.#thinkTool?.name ? undefined : standIns()?.({ tool, args: JSON.parse(args) });
  }

  async #start(position: number, actual: ToolCall | undefined): Promise<Start> {
    const entry = this.#entry(position);
    if (this.#isOffline) return { record: this.#record, decision: entry.decision };
    const refusal = this.#unsaved?.get(position);
    if (refusal) return { record: this.#record, decision: refusal };
    const call = actual && freeze(actual);
    const start = await runJudging<Start>(
      this.#runner,
      (transaction) => beginCall(transaction, this.#record, position, call, this.#begun[position] === null),
      (transaction) => ({
        record: this.#record,
        decision:
          entry.status === "refused"
            ? entry.decision
            : refuseOffline(transaction, this.#record, position, call ?? entry),
      }),
      this.#loaded,
    );
    this.#record = start.record;
    if (start.run) this.#begun[position] = start.run;
    return start;
  }

  /** False if the store was down. */
  async #change(change: (transaction: Transaction, record: StepRecord) => StepRecord): Promise<boolean> {
    if (this.#isOffline) return false;
    let isSaved = true;
    const refuseWaiting = (transaction: Transaction): StepRecord => {
      isSaved = false;
      const refuse = (entry: Entry, position: number): Entry =>
        entry.status === "waiting"
          ? { ...entry, status: "refused", decision: refuseOffline(transaction, this.#record, position, entry) }
          : entry;
      return { ...this.#record, entries: this.#record.entries.map(refuse) };
    };
    this.#record = await runJudging(
      this.#runner,
      (transaction) => {
        const record = readRecord(transaction, this.id, this.#record);
        return record ? writeRecord(transaction, change(transaction, record)) : this.#record;
      },
      refuseWaiting,
      this.#loaded,
    );
    return isSaved;
  }

  #entry(position: number): Entry {
    const entry = this.#record.entries[position];
    if (entry) return entry;
    throw new UsageError(
      `This step has no call at position ${position}. Positions count from 0, and it has ${this.#record.entries.length}.`,
    );
  }

  #key(position: number): string {
    return `${this.#runner.id}:${this.id}:${position}`;
  }
}
