import type { RuleIndex } from "../engine/rule-index.ts";
import { UsageError } from "../errors.ts";
import type { Args, Context } from "../expressions/expression.ts";
import { errorMessage } from "../json.ts";
import { type DecisionListener, type EventBody, notify } from "../observe/events.ts";
import { type Privacy, privacyOf } from "../observe/privacy.ts";
import { isPromise } from "../realm.ts";
import type { FactLoaders, LoadedValues } from "../rules/loaded-values.ts";
import type { Backend } from "./backend.ts";
import type { BoundedMemory } from "./layered-memory.ts";

/** What one attempt at a transaction works with. */
export interface Transaction {
  readonly runner: TransactionRunner;
  readonly ruleIndex: RuleIndex;
  readonly memory: BoundedMemory;
  readonly context: Context;
  readonly now: Date;
  /** Sent once the transaction has committed. Absent if nobody listens. */
  readonly events: EventBody[] | undefined;
  /** Set where calls or an answer are judged, if the policy has loaded facts. */
  readonly loaded?: LoadedValues | undefined;
}

/** One open conversation's connection to its memory, its clock and its listener. */
export class TransactionRunner {
  /** The idempotency keys of the calls that a person has approved through this object. */
  approved: Set<string> | undefined;
  readonly id: string;
  readonly ruleIndex: RuleIndex;
  readonly backend: Backend;
  /** The context of each call of the latest steps, by clock and serial, if a function may read it later. */
  readonly contexts: Map<number, Context[]> = new Map();

  context: Context;
  loaders: FactLoaders | undefined;
  private lastArgs: { readonly text: string; readonly args: Args } = { text: "{}", args: {} };
  private date = new Date(0);
  private readonly clock: () => number | Date;
  private readonly listener: DecisionListener | undefined;
  private readonly privacy: Privacy | undefined;

  constructor(
    id: string,
    ruleIndex: RuleIndex,
    backend: Backend,
    context: Context,
    clock: () => number | Date,
    listener: DecisionListener | undefined,
  ) {
    this.id = id;
    this.ruleIndex = ruleIndex;
    this.backend = backend;
    this.context = context;
    this.clock = clock;
    this.listener = listener;
    this.privacy = listener && privacyOf(ruleIndex.policy);
  }

  /** Runs `task` in one transaction. If the store fails, `otherwise` runs on what is known without it. */
  run<Result>(
    task: (transaction: Transaction) => Result,
    otherwise: (transaction: Transaction) => Result,
  ): Result | Promise<Result> {
    const now = this.now();
    let last!: Transaction;
    const attempt = (step: (transaction: Transaction) => Result, memory: BoundedMemory): Result => {
      last = {
        runner: this,
        ruleIndex: this.ruleIndex,
        memory,
        context: this.context,
        now,
        events: this.listener && [],
      };
      return step(last);
    };
    const result = this.backend.transact(
      (memory) => attempt(task, memory),
      (error) => {
        const fallback = this.backend.offline((memory) => attempt(otherwise, memory));
        last.events?.unshift({ type: "error", message: errorMessage(error) });
        this.warnOnce(error);
        return fallback;
      },
    );
    if (!isPromise(result)) return this.publish(last, result);
    return this.listener ? result.then((committed: Result) => this.publish(last, committed)) : result;
  }

  /** A call's arguments are read at each stage, usually with no other call's in between. Only rules may see the result. */
  parseArgs(text: string): Args {
    if (text !== this.lastArgs.text) this.lastArgs = { text, args: JSON.parse(text) };
    return this.lastArgs.args;
  }

  private now(): Date {
    const time = this.clock();
    if (time === this.date.getTime()) return this.date;
    const now = new Date(time);
    if (Number.isNaN(now.getTime())) throw new UsageError("`clock` must return a Date, or milliseconds since 1970.");
    this.date = now;
    return now;
  }

  private publish<Result>({ events, memory, now }: Transaction, result: Result): Result {
    const { listener, ruleIndex } = this;
    if (!listener || !events) return result;
    const { name } = ruleIndex.policy;
    const base = {
      conversation: this.id,
      turn: memory.turn,
      at: now.getTime(),
      ...(name !== undefined && { policy: name }),
      mode: ruleIndex.trial ? "warn" : "enforce",
      ...(ruleIndex.turnless && { turnless: true as const }),
    } as const;
    for (const event of events)
      notify(listener, Object.assign({ type: event.type }, base, event, this.privacy?.of(event)));
    return result;
  }

  /** With no listener, the cause of an outage would be seen by nobody. */
  private warnOnce(error: unknown): void {
    if (this.listener || warned.has(this.ruleIndex)) return;
    warned.add(this.ruleIndex);
    console.warn(`toolrail: the store failed, so calls can't be checked: ${errorMessage(error)}`);
  }
}

const warned = new WeakSet<RuleIndex>();
