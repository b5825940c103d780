import type { ToolCall } from "@langchain/core/messages";
import { GraphInterrupt, isGraphInterrupt } from "@langchain/langgraph";
import type { Conversation } from "../../runtime/conversation.ts";
import type { Step } from "../../runtime/step.ts";
import { askForApprovals } from "./approvals.ts";
import { sharesTask } from "./internals.ts";
import { callKey } from "./tool-args.ts";

/** One step, shared by the tasks that run its calls. No task waits for a sibling that has not started. */
export class Batch {
  readonly conversation: Conversation;
  readonly step: Step;
  /** As the model wrote them. */
  readonly calls: readonly ToolCall[];
  private readonly running = new Set<Promise<unknown>>();
  private readonly done = new Set<number>();
  private asking: Promise<void> | undefined;
  private interrupted = false;

  constructor(conversation: Conversation, step: Step, calls: readonly ToolCall[]) {
    this.conversation = conversation;
    this.step = step;
    this.calls = calls;
  }

  /** Ids repeat, and middleware may have changed the call. `hint` is the task's place among its siblings. */
  positionOf(call: ToolCall, hint?: unknown): number {
    const same = this.calls.indexOf(call);
    if (same >= 0) return same;
    const byId = this.calls.flatMap(({ id }, position) => (id === call.id ? [position] : []));
    if (byId.length <= 1) return byId[0] ?? -1;
    const equal = byId.filter((position) => callKey(this.calls[position] as ToolCall) === callKey(call));
    const candidates = equal.length > 0 ? equal : byId;
    return candidates.find((position) => position === hint) ?? (candidates[0] as number);
  }

  /** The first waiting task asks for the whole batch, in one interrupt. The others share its fate. */
  async approval(position: number): Promise<void> {
    await this.asking?.catch((error: unknown) => {
      throw isGraphInterrupt(error) && !sharesTask() ? new GraphInterrupt([]) : error;
    });
    if (!this.isWaiting(position)) return;
    if (this.asking) return this.approval(position);
    this.asking = askForApprovals(this.step).then(() => {
      this.asking = undefined;
    });
    await this.asking;
  }

  /** A resume runs a whole task again, so a call that shares one with a waiting call waits too. */
  async siblingsApproval(): Promise<void> {
    const [first] = this.step.waiting;
    if (first && sharesTask()) await this.approval(first.position);
  }

  isWaiting(position: number): boolean {
    return this.step.waiting.some((request) => request.position === position);
  }

  get isBusy(): boolean {
    return this.running.size > 0;
  }

  /** Whether every call has come back through `track`. */
  get isDone(): boolean {
    return this.done.size === this.calls.length && !this.isBusy;
  }

  async track<T>(position: number, work: Promise<T>): Promise<T> {
    this.running.add(work);
    try {
      return await work;
    } catch (error) {
      this.interrupted ||= isGraphInterrupt(error);
      throw error;
    } finally {
      this.running.delete(work);
      this.done.add(position);
    }
  }

  /** Waits for the calls under way, and says whether they all came to an end. */
  async settled(): Promise<boolean> {
    while (this.running.size > 0) await Promise.allSettled(this.running);
    return !this.interrupted;
  }
}
