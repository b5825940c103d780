import { Batch, type ModelCall } from "../../runtime/batch.ts";
import type { ApprovalRequest, PersonsAnswer } from "../../runtime/calls.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import { type CallHome, type EnclosingCall, innermostCall, isSameConversation } from "../../runtime/enclosing-call.ts";

const suspended = new WeakSet<EnclosingCall>();
const waiting = new WeakMap<Conversation, readonly ApprovalRequest[]>();

/** The conversation of a gated call that an agent runs inside. It judges each of that agent's responses as one step. */
export class Caller {
  readonly call: EnclosingCall;
  batch: Batch;

  private constructor(call: EnclosingCall) {
    this.call = call;
    this.batch = new Batch(undefined, this.home.boundPolicy.isTrial);
    // A suspended step stays open, or its first calls would unlock those that run after the resume.
    call.onReturn(async () => {
      const { conversation } = this.home;
      if (suspended.has(call)) waiting.set(conversation, [...waitingInside(conversation), ...this.batch.waiting]);
      else await this.endStep();
    });
  }

  /** One for each conversation around this code, nearest first, but for the calls that are to be passed over. */
  static allAround(isPassedOver: (call: EnclosingCall) => boolean): Caller[] {
    const callers: Caller[] = [];
    for (let call = innermostCall(); call; call = call.outer) {
      const { home } = call;
      if (!isPassedOver(call) && !callers.some((known) => isSameConversation(known.home, home)))
        callers.push(new Caller(call));
    }
    return callers;
  }

  get home(): CallHome {
    return this.call.home;
  }

  /** `response` names the step, so that a resume finds it. */
  async judge(response: string, calls: readonly ModelCall[], truncated = false): Promise<void> {
    const { boundPolicy, conversation } = this.home;
    const covered = calls.filter(({ tool }) => boundPolicy.covers(tool));
    if (this.call.hasReturned || (calls.length > 0 && covered.length === 0)) return;
    const proposed = covered.map(({ id, tool, args }) => ({ tool, args, ref: id }));
    const options = { id: `${this.call.key}/${response}`, overlap: true, nested: true, truncated };
    this.batch = new Batch(await conversation.step(proposed, options), boundPolicy.isTrial);
  }

  async resume(response: string, answers: ReadonlyMap<string, PersonsAnswer>): Promise<void> {
    await this.judge(response, []);
    await this.batch.answer(answers);
  }

  async endStep(): Promise<void> {
    const { step } = this.batch;
    this.batch = new Batch(undefined, this.home.boundPolicy.isTrial);
    await step?.end();
  }
}

export function noteSuspended(call: EnclosingCall): void {
  suspended.add(call);
}

/** The requests at which sub-agents were suspended, in the run that opened this conversation. */
export function waitingInside(conversation: Conversation | undefined): readonly ApprovalRequest[] {
  return (conversation && waiting.get(conversation)) ?? [];
}
