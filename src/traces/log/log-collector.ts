import { Groups } from "../input/groups.ts";
import type { Moment } from "../recorded-events.ts";
import { MAX_CONVERSATION_BYTES, type Recording, TOO_LARGE } from "../recording.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { ConversationBuilder } from "./conversation-builder.ts";
import { type Line, readLogLine } from "./log-line.ts";

/** Sorts the lines of a decision log, where conversations interleave, into conversations. */
export class LogCollector {
  readonly #lines = new Groups<readonly [Line, Moment]>();
  #count = 0;
  #latest = Number.NEGATIVE_INFINITY;

  get isEmpty(): boolean {
    return this.#count === 0;
  }

  add(value: Record<string, unknown>, bytes: number): undefined {
    const line = readLogLine(value);
    // A decision reads the clock before it waits for the store, so the file has the truer order.
    this.#latest = Math.max(this.#latest, line.at);
    this.#lines.add(line.conversation, [line, [this.#latest, this.#count++]], bytes);
  }

  /** Each conversation is built on demand, so that one which is too large costs only itself. */
  *conversations(): Iterable<() => Recording> {
    for (const label of this.#lines.keys()) {
      yield () => {
        const lines = this.#lines.read([label], MAX_CONVERSATION_BYTES)?.[0];
        if (!lines) throw new UnreadableError(`${label} ${TOO_LARGE}`);
        const builder = new ConversationBuilder();
        for (const [line, moment] of lines) builder.add(line, moment);
        return builder.finish(label);
      };
    }
  }

  close(): void {
    this.#lines.close();
  }
}
