import { isRecord, parseJsonOrText } from "../json.ts";
import { isTooDeep, MAX_NESTING } from "../nesting.ts";
import type { Stop } from "../runtime/stop-reason.ts";
import type { RecordedCall, RecordedEvent, RecordedResult, StepEvent } from "./recorded-events.ts";
import { UnreadableError } from "./unreadable-error.ts";

/** A result as a message gives it, before it is paired with a call. */
export interface LooseResult extends RecordedResult {
  readonly id: string | undefined;
  readonly tool: string | undefined;
  readonly at: number | undefined;
}

/** Message formats write here what they read, in order. It finds the steps, and pairs results with calls. */
export class Transcript {
  /** The time of the message being read. */
  at: number | undefined;
  /** The results since the model last spoke. */
  results: LooseResult[] = [];
  /** Results came before any call did: the calls are elsewhere, or in a form that was not understood. */
  strayResults = false;
  readonly #events: RecordedEvent[] = [];
  /** The responses since the last result or user message. Only the last can be without calls. */
  #steps: StepEvent[] = [];
  #responseEnded = true;
  /** The last step with calls, and by id the calls before it that got no result in time. */
  #batch: StepEvent | undefined;
  #unanswered: Map<string, RecordedCall[]> | undefined;

  /** The latest response has calls, and nothing has come since. */
  get awaitsResults(): boolean {
    return this.results.length === 0 && Boolean(this.#steps.at(-1)?.calls.length);
  }

  user(text: string): void {
    this.settle();
    this.#events.push({ type: "user", text, at: this.at });
  }

  /** A new model response begins. Text that no user replied to is no answer, so it joins what follows. */
  respond(): void {
    this.#responseEnded = this.#steps.at(-1)?.calls.length !== 0;
  }

  /** The response so far was empty, but it was a response. */
  endResponse(stop: Stop): void {
    const step = this.#responseEnded ? this.#step() : this.#steps.at(-1);
    if (step) step.stop = stop;
  }

  /** The model was sent back, so nobody read what it last said. */
  discardAnswer(): void {
    if (this.#steps.at(-1)?.calls.length === 0) this.#steps.pop();
    this.settle();
  }

  text(text: string): void {
    if (text === "") return;
    const step = this.#step();
    step.text = step.text === "" ? text : `${step.text}\n${text}`;
  }

  /** `result` is for formats that keep it with the call. */
  call(id: unknown, tool: unknown, args: unknown, result?: RecordedResult): void {
    if (typeof tool !== "string" || tool === "") throw new UnreadableError("a tool call has no name");
    const step = this.#step();
    step.at = this.at ?? step.at;
    step.calls.push({ id: nameOf(id), tool, args: argumentsOf(args) ?? {}, result });
  }

  result(id: unknown, tool: unknown, { status, text, structured }: RecordedResult): void {
    this.results.push({ id: nameOf(id), tool: nameOf(tool), status, text, structured, at: this.at });
  }

  finish(): RecordedEvent[] {
    this.settle();
    return this.#events;
  }

  #step(): StepEvent {
    if (this.results.length > 0) this.settle();
    const open = this.#steps.at(-1);
    if (open && !this.#responseEnded) return open;
    const step: StepEvent = { type: "step", text: "", calls: [], stop: "done", at: this.at };
    this.#steps.push(step);
    this.#responseEnded = false;
    return step;
  }

  /** What has been read is over: nothing that follows joins it. */
  settle(): void {
    const { results } = this;
    if (this.#steps.length === 0 && results.length === 0) return;
    const steps = this.#steps.length > 1 ? joinSplitBatch(this.#steps, results) : this.#steps;
    for (const step of steps) {
      this.#events.push(step);
      if (step.calls.length === 0) continue;
      if (this.#batch) this.#noteUnanswered(this.#batch);
      this.#batch = step;
      for (const call of step.calls) if (call.result) this.#events.push({ type: "result", call, at: step.at });
    }
    if (results.length > 0) this.#pair(results);
    this.#steps = [];
    this.results = [];
    this.#responseEnded = true;
  }

  #pair(results: readonly LooseResult[]): void {
    const step = this.#batch;
    if (!step) {
      this.strayResults = true;
      return;
    }
    const [only] = step.calls;
    if (results.length === 1 && step.calls.length === 1 && only?.id === results[0]?.id) {
      this.#give(results[0] as LooseResult, only);
      return;
    }
    const byId = groupById(step.calls);
    const unmatched: LooseResult[] = [];
    for (const result of results) {
      const sameId = result.id === undefined ? undefined : (byId.get(result.id) ?? this.#unanswered?.get(result.id));
      // A second or a late result for one id must not become the evidence of another call.
      if (sameId) this.#give(result, openCall(sameId, result));
      else unmatched.push(result);
    }
    for (const result of unmatched) this.#give(result, openCall(step.calls, result));
  }

  #give(result: LooseResult, call: RecordedCall | undefined): void {
    if (!call || call.result) return;
    call.result = result;
    this.#events.push({ type: "result", call, at: result.at });
  }

  #noteUnanswered(step: StepEvent): void {
    for (const call of step.calls) {
      if (call.result || call.id === undefined) continue;
      this.#unanswered ??= new Map();
      this.#unanswered.set(call.id, [call]);
    }
  }
}

function groupById(calls: readonly RecordedCall[]): Map<string | undefined, RecordedCall[]> {
  const groups = new Map<string | undefined, RecordedCall[]>();
  for (const call of calls) {
    const group = groups.get(call.id);
    if (group) group.push(call);
    else groups.set(call.id, [call]);
  }
  return groups;
}

function openCall(calls: readonly RecordedCall[], result: LooseResult): RecordedCall | undefined {
  return calls.find((call) => !call.result && call.tool === result.tool) ?? calls.find((call) => !call.result);
}

/** Some recorders write one message for each call of a batch. The results, which all come afterwards, give it away. */
function joinSplitBatch(steps: StepEvent[], results: readonly LooseResult[]): StepEvent[] {
  const wanted = new Set(results.map((result) => result.id));
  wanted.delete(undefined);
  let first = steps.length - 1;
  for (let index = first; index >= 0 && wanted.size > 0; index--) {
    for (const call of steps[index]?.calls ?? []) if (wanted.delete(call.id)) first = index;
  }
  const [head, ...rest] = steps.slice(first);
  if (!head) return steps;
  head.calls = [head, ...rest].flatMap((step) => step.calls);
  head.text = [head, ...rest].flatMap((step) => step.text || []).join("\n");
  return steps.slice(0, first + 1);
}

export function nameOf(value: unknown): string | undefined {
  if (typeof value === "number") return String(value);
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Arguments given as an object or as its JSON. */
export function argumentsOf(value: unknown): Record<string, unknown> | undefined {
  const args = typeof value === "string" ? parseJsonOrText(value) : value;
  if (isTooDeep(args)) throw new UnreadableError(`arguments are nested too deeply, past ${MAX_NESTING} levels`);
  return isRecord(args) ? args : undefined;
}
