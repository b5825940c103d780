import { setImmediate } from "node:timers/promises";
import { entryId, type StoreRead, type StoreWrite } from "../state/store.ts";

export type Work = (read: StoreRead) => readonly StoreWrite[];

interface Job {
  readonly work: Work;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
  /** What the last run of `work` threw. */
  thrown?: { readonly error: unknown };
}

/** PostgreSQL takes a lock for each conversation in a group, from a table of fixed size. */
const LARGEST_GROUP = 32;

/**
 * Transactions that would wait for the same lock wait here instead, in one lane, and are then committed in groups.
 * A busy limit so costs one connection, and one flush to disk for many claims. Lanes don't wait for each other.
 */
export class TransactionQueue {
  private readonly lanes = new Map<string, { readonly waiting: Job[]; readonly drained: Promise<void> }>();
  private readonly commit: (work: Work) => Promise<void>;

  /** `commit` runs one database transaction. The work that it gets never throws, and writes no entry twice. */
  constructor(commit: (work: Work) => Promise<void>) {
    this.commit = commit;
  }

  add(lane: string, work: Work): Promise<void> {
    return new Promise((resolve, reject) => {
      const job = { work, resolve, reject };
      const open = this.lanes.get(lane);
      if (open) open.waiting.push(job);
      else {
        const waiting = [job];
        this.lanes.set(lane, { waiting, drained: this.drain(lane, waiting) });
      }
    });
  }

  async idle(): Promise<void> {
    await Promise.all([...this.lanes.values()].map((lane) => lane.drained));
  }

  private async drain(lane: string, waiting: Job[]): Promise<void> {
    do {
      // Lets a group gather, and keeps a synchronous driver from starving the event loop.
      await setImmediate();
      const group = waiting.splice(0, LARGEST_GROUP);
      try {
        await this.commit((read) => runInOrder(group, read));
        for (const job of group) job.thrown ? job.reject(job.thrown.error) : job.resolve();
      } catch (error) {
        // Those behind fail too: else each group would wait out a time-out of its own, one after the other.
        for (const job of [...group, ...waiting.splice(0)]) job.reject(error);
      }
    } while (waiting.length > 0);
    this.lanes.delete(lane);
  }
}

/** Each job sees the writes of those before it. One that throws writes nothing, and does not stop the others. */
function runInOrder(group: readonly Job[], read: StoreRead): StoreWrite[] {
  const written = new Map<string, StoreWrite>();
  const readWritten: StoreRead = (space, key) => {
    const write = written.get(entryId(space, key));
    return write ? write.value : read(space, key);
  };
  for (const job of group) {
    job.thrown = undefined;
    try {
      for (const write of job.work(readWritten)) written.set(entryId(write.space, write.key), write);
    } catch (error) {
      job.thrown = { error };
    }
  }
  return [...written.values()];
}
