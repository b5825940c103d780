import { Batch, type Call } from "./batch.ts";
import { nobodyToAsk, type ToolCall } from "./calls.ts";
import { type EnclosingCall, isApprovedInside } from "./enclosing-call.ts";
import type { StartedCall } from "./run-call.ts";

/** The calls that one response of a subagent's model has made so far. */
interface NestedStep {
  readonly id: string;
  readonly calls: ToolCall[];
  readonly batches: Map<string, Promise<Batch>>;
  readonly started: Set<string>;
  /** The calls that are admitted, or being judged, and have yet to start. */
  readonly expected: Set<string>;
  running: number;
}

const byCall = new WeakMap<EnclosingCall, NestedSteps>();

/** Judges the calls made inside a gated call, on a host that shows a subagent's calls only one at a time. */
export class NestedSteps {
  private readonly enclosing: EnclosingCall;
  private readonly steps = new Map<object, NestedStep>();
  private readonly over = new WeakSet<object>();
  private ending: Promise<void> = Promise.resolve();

  private constructor(enclosing: EnclosingCall) {
    this.enclosing = enclosing;
    enclosing.onReturn(() => {
      for (const { expected } of this.steps.values()) expected.clear();
      return this.endIdle();
    });
  }

  static of(enclosing: EnclosingCall): NestedSteps {
    const steps = byCall.get(enclosing) ?? new NestedSteps(enclosing);
    byCall.set(enclosing, steps);
    return steps;
  }

  /** `response` is the same object for the calls of one model response, so that none of them unlocks another. */
  async judge(response: object, id: string, call: Call): Promise<Batch> {
    const step = this.stepOf(response);
    step.expected.add(id);
    const joined = step.batches.get(id) ?? this.join(response, step, { ...call, ref: id });
    step.batches.set(id, joined);
    const batch = await joined;
    if (batch.verdict(id).verdict !== "allow") step.expected.delete(id);
    return batch;
  }

  /** Says that a judged call may never start, as when a guardrail has rejected it. */
  stopExpecting(response: object, id: string): void {
    this.steps.get(response)?.expected.delete(id);
  }

  /** Gives the call to run, or the refusal. `approved`: the host has a person's yes to this very call. */
  async start(
    response: object,
    id: string | undefined,
    call: Call,
    signal: AbortSignal | undefined,
    approved = false,
  ): Promise<StartedCall | string> {
    const step = this.stepOf(response);
    step.running++;
    // Ids may repeat within a response, and each call is judged.
    const ref = id === undefined || step.started.has(id) ? crypto.randomUUID() : id;
    step.started.add(ref);
    const batch = await this.judge(response, ref, call);
    step.expected.delete(ref);
    if (batch.verdict(ref).verdict === "ask") {
      const isCleared =
        isApprovedInside(this.enclosing, call.tool) ||
        (approved && (await this.enclosing.home.conversation.useApproval({ ...call, ref })));
      await (isCleared
        ? batch.answer(new Map([[ref, { approved: true }]]))
        : batch.decline(ref, nobodyToAsk(call.tool)));
    }
    const started = await batch.start(ref, { actual: call, signal });
    if (typeof started === "string") step.running--;
    else started.onEnd = () => void step.running--;
    return started;
  }

  /** A new response shows that the earlier ones have had their results, unless they are another subagent's. */
  endIdle(current?: object): Promise<void> {
    const idle = [...this.steps].filter(
      ([response, { running, expected }]) => response !== current && running + expected.size === 0,
    );
    for (const [response] of idle) {
      this.steps.delete(response);
      this.over.add(response);
    }
    this.ending = this.ending.then(async () => {
      for (const [, { batches }] of idle) await (await Promise.all(batches.values())).at(-1)?.step?.end();
    });
    return this.ending;
  }

  private stepOf(response: object): NestedStep {
    const known = this.steps.get(response);
    const step = known ?? {
      id: this.enclosing.home.conversation.newStepId(),
      calls: [],
      batches: new Map(),
      started: new Set(),
      expected: new Set(),
      running: 0,
    };
    this.steps.set(response, step);
    return step;
  }

  private async join(response: object, step: NestedStep, call: ToolCall): Promise<Batch> {
    const { conversation, boundPolicy } = this.enclosing.home;
    // It was written without its siblings' results, which count by now.
    if (this.over.has(response)) return new Batch(undefined, boundPolicy.isTrial);
    const calls = step.calls.slice(0, step.calls.push(call));
    await this.endIdle(response);
    return new Batch(await conversation.step(calls, { id: step.id, overlap: true, nested: true }), boundPolicy.isTrial);
  }
}
