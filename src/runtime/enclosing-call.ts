import { AsyncLocalStorage } from "node:async_hooks";
import type { Ending } from "../engine/ending.ts";
import { errorMessage } from "../json.ts";
import { isSamePolicy, type Policy } from "../policy/policy.ts";
import type { Store } from "../state/store.ts";
import type { BoundPolicy } from "./bound-policy.ts";
import type { Conversation } from "./conversation.ts";

/** The conversation that a call was judged in. */
export interface CallHome {
  readonly boundPolicy: BoundPolicy;
  readonly conversation: Conversation;
  /** Where its prohibitions are kept. */
  readonly store?: Store | undefined;
}

/** One invocation of a tool. Code that calls a tool by itself gives no `id`. */
export interface Invocation {
  readonly name: string;
  readonly id: string | undefined;
}

/** The stores of subagents that leave some of the counting to their caller. */
export const dependentStores = new WeakSet<Store>();

const storage = new AsyncLocalStorage<EnclosingCall>();

/** A gated call under way. Whatever calls a tool from inside it, however deep, is held to its conversation. */
export class EnclosingCall {
  readonly home: CallHome;
  /** The same across a resume. */
  readonly key: string;
  /** Absent while the framework has yet to reach the tool. */
  readonly invocation: Invocation | undefined;
  readonly outer: EnclosingCall | undefined = storage.getStore();
  /** What is recorded after that would never reach a checkpoint. */
  hasReturned = false;
  private readonly endings: (() => Promise<void>)[] = [];
  private readonly innerErrors = new Set<unknown>();
  private readonly implementations = new Set<object>();

  constructor(home: CallHome, key: string, invocation?: Invocation) {
    this.home = home;
    this.key = key;
    this.invocation = invocation;
  }

  async run<Output>(work: () => Output | PromiseLike<Output>): Promise<Output> {
    try {
      return await storage.run(this, work);
    } catch (error) {
      this.outer?.noteInnerError(error);
      throw error;
    } finally {
      await this.end();
    }
  }

  /** A generator runs in the context of whoever asks for its next value. */
  async *stream<Output>(work: () => AsyncIterable<Output>): AsyncGenerator<Output> {
    try {
      const outputs = storage.run(this, () => work()[Symbol.asyncIterator]());
      const next = (): Promise<IteratorResult<Output>> => storage.run(this, () => outputs.next());
      yield* { [Symbol.asyncIterator]: () => ({ next, return: outputs.return?.bind(outputs) }) };
    } catch (error) {
      this.outer?.noteInnerError(error);
      throw error;
    } finally {
      await this.end();
    }
  }

  noteInnerError(error: unknown): void {
    if (!this.hasReturned) this.innerErrors.add(error);
  }

  /** That a call inside this one did nothing does not say that this one did nothing. */
  readError(error: unknown): Ending | undefined {
    return this.innerErrors.has(error) ? { thrown: new Error(errorMessage(error)) } : undefined;
  }

  /** Ends the steps that were opened inside it. */
  onReturn(ending: () => Promise<void>): void {
    this.endings.push(ending);
  }

  /** A tool often wraps another of the same name. Each of them may run once as this call. */
  isRunBy(tool: object, { name, id }: Invocation): boolean {
    const own = this.invocation;
    return own?.name === name && (id === undefined || id === own.id) && !this.implementations.has(tool);
  }

  noteRunBy(tool: object): void {
    this.implementations.add(tool);
  }

  private async end(): Promise<void> {
    this.hasReturned = true;
    for (const ending of this.endings) await ending();
  }
}

export function innermostCall(): EnclosingCall | undefined {
  return storage.getStore();
}

/** The nearest call around this code that passes the test, and is still under way. */
export function enclosingCall(test: (home: CallHome) => boolean): EnclosingCall | undefined {
  let call = storage.getStore();
  while (call && (call.hasReturned || !test(call.home))) call = call.outer;
  return call;
}

export function enclosingCallOf(policy: Policy): EnclosingCall | undefined {
  return enclosingCall(({ boundPolicy }) => boundPolicy.policy === policy);
}

/**
 * The enclosing call whose conversation has yet to judge this invocation. With none, the tool may run.
 * If that call has returned, nothing can judge the invocation, and it must be refused.
 */
export function nextJudge(tool: object, invocation: Invocation): EnclosingCall | undefined {
  const own: EnclosingCall[] = [];
  let call = storage.getStore();
  for (; call && !call.hasReturned && call.isRunBy(tool, invocation); call = call.outer) own.push(call);
  let returned: EnclosingCall | undefined;
  for (; call; call = call.outer) {
    const { home } = call;
    if (own.some((judged) => hasJudgedFor(judged.home, home)) || !home.boundPolicy.covers(invocation.name)) continue;
    if (!call.hasReturned) return call;
    // A queue or a server that a tool once started hands its context on to agents that have a gate of their own.
    const standsAlone = ({ home: { boundPolicy, store } }: EnclosingCall): boolean =>
      boundPolicy.policyKey === home.boundPolicy.policyKey && !(store && dependentStores.has(store));
    if (!own.some(standsAlone)) returned ??= call;
  }
  if (!returned) for (const judged of own) judged.noteRunBy(tool);
  return returned;
}

/** Whether a person has just approved this invocation for a subagent that has the judge's policy. */
export function isApprovedInside(judge: EnclosingCall, tool: string): boolean {
  for (let call = storage.getStore(); call !== judge && call?.invocation?.name === tool; call = call.outer) {
    const { boundPolicy, conversation } = call.home;
    if (conversation.isApproved(call.key) && isSamePolicy(boundPolicy.policy, judge.home.boundPolicy.policy))
      return true;
  }
  return false;
}

/** A caller in `warn` mode would only spend a second time what a subagent with the same counts has spent. */
function hasJudgedFor(own: CallHome, caller: CallHome): boolean {
  return own.conversation === caller.conversation || (caller.boundPolicy.isTrial && isSameConversation(own, caller));
}

export function tooLateToJudge(tool: string): string {
  return `${tool} was not run: the call that it came from has returned, so it is in no conversation. The application must await such work inside the tool.`;
}

/** Such conversations keep one set of counts, so a call that both judged would count twice. */
export function isSameConversation(one: CallHome, other: CallHome): boolean {
  if (one.conversation === other.conversation) return true;
  return (
    one.store !== undefined &&
    one.store === other.store &&
    one.conversation.id === other.conversation.id &&
    one.boundPolicy.policyKey === other.boundPolicy.policyKey
  );
}
