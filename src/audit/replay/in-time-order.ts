import { deserialize, serialize } from "node:v8";
import type { Moment } from "../../traces/recorded-events.ts";
import { ScratchFile } from "../../traces/scratch-file.ts";
import type { PlacedRecording } from "../findings.ts";

interface Playing {
  readonly moment: Moment;
  readonly play: Iterator<Moment>;
}

/**
 * Keeps conversations on disk, then plays them interleaved as they happened, which a limit across conversations needs.
 * Only those that overlap in time are in memory together. Those with no timestamps go first, in the order read.
 */
export class InTimeOrder {
  readonly #file = new ScratchFile();
  readonly #waiting: { readonly moment: Moment; readonly start: number; readonly end: number }[] = [];
  /** The next to move is last. */
  readonly #playing: Playing[] = [];

  add(placed: PlacedRecording): void {
    const { events, log } = placed.recording;
    const moment = log?.entries[0]?.moment ?? [events.find((event) => event.at !== undefined)?.at ?? 0, 0];
    const start = this.#file.size;
    // Unlike JSON, this keeps the links from results to their calls.
    this.#file.append(serialize(placed));
    this.#waiting.push({ moment, start, end: this.#file.size });
  }

  playAll(begin: (placed: PlacedRecording) => Iterator<Moment>): void {
    for (const { moment, start, end } of this.#waiting.sort((a, b) => compare(a.moment, b.moment))) {
      this.#playUntil(moment);
      this.#advance(begin(deserialize(this.#file.read(start, end))));
    }
    this.#playUntil([Number.POSITIVE_INFINITY, 0]);
  }

  close(): void {
    this.#file.close();
  }

  #playUntil(limit: Moment): void {
    for (let next = this.#playing.at(-1); next && compare(next.moment, limit) <= 0; next = this.#playing.at(-1)) {
      this.#playing.pop();
      this.#advance(next.play);
    }
  }

  #advance(play: Iterator<Moment>): void {
    const { done, value: moment } = play.next();
    if (done) return;
    const before = this.#playing.findLastIndex((other) => compare(other.moment, moment) > 0);
    this.#playing.splice(before + 1, 0, { moment, play });
  }
}

function compare(one: Moment, other: Moment): number {
  return one[0] - other[0] || one[1] - other[1];
}
