import type { DecisionEvent } from "../observe/events.ts";

type EventOf<Type> = Extract<DecisionEvent, { type: Type }>;

/** One attempt at a call, with the last word on it. */
export interface RecordedCall {
  judged: EventOf<"call">;
  result?: EventOf<"result">;
}

export type Moment = { readonly turn: number; readonly conversation: string } & (
  | { readonly event: EventOf<"turn" | "message" | "answer"> }
  | { readonly calls: RecordedCall[] }
);

/** Gathers a trial's decision events into steps. A team of agents may hold several conversations in one trial. */
export class Recorder {
  readonly moments: Moment[] = [];
  /** Why the first turn to fail did so. */
  failure: string | undefined;
  /** The store's first complaint. */
  outage: string | undefined;
  /** The modes that the host reported. */
  readonly modes = new Set<string>();
  /** The number of the user message being answered. */
  turn = 0;
  /** Whether the latest step gave the user an answer, or ended the turn by a terminal tool. */
  #answered = false;
  readonly #steps = new Map<string, RecordedCall[]>();

  add(event: DecisionEvent): void {
    const place = { turn: this.turn, conversation: event.conversation };
    this.modes.add(event.mode);
    if (event.type === "turn" || event.type === "message" || event.type === "answer")
      this.moments.push({ ...place, event });
    if (event.type === "error") this.outage ??= event.message;
    if ((event.type === "answer" || event.type === "end") && event.status === "failed") {
      this.failure ??= `Turn ${this.turn} failed: ${event.reasons.join(", ")}.`;
    }
    if (event.type === "answer") this.#answered = event.status === "final" && event.text.trim() !== "";
    if (event.type === "end" || event.type === "call") this.#answered = event.type === "end";
    if (event.type !== "call" && event.type !== "result") return;

    const key = JSON.stringify([event.conversation, event.step]);
    const calls = this.#steps.get(key) ?? [];
    const call = calls.findLast(({ judged }) => judged.position === event.position && judged.attempt === event.attempt);
    if (event.type === "result") {
      if (call) call.result = event;
      return;
    }
    // A call is judged again after an approval, or when its arguments change. That must not erase one that ran.
    if (call && (!call.result || call.result.outcome === "withdrawn"))
      Object.assign(call, { judged: event, result: undefined });
    else calls.push({ judged: event });
    if (!this.#steps.has(key)) this.moments.push({ ...place, calls });
    this.#steps.set(key, calls);
  }

  endTurn(): void {
    if (!this.#answered) this.failure ??= `Turn ${this.turn} ended with no answer.`;
  }
}
