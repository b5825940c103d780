import { setImmediate } from "node:timers/promises";
import { isRecord } from "../json.ts";
import { CONVERSATION_SPACE, type StoreWrite } from "../state/store.ts";
import { type EntryCache, parseEntry } from "./entry-cache.ts";
import type { Connected } from "./postgres-connection.ts";
import * as sql from "./postgres-sql.ts";
import { type ChangedRow, changedRow, storedName } from "./rows.ts";
import type { Work } from "./transaction-queue.ts";

interface Job {
  readonly work: Work;
  readonly resolve: (done?: Promise<void>) => void;
  readonly reject: (error: unknown) => void;
  misses: number;
  /** What the last run of `work` threw. */
  thrown?: { readonly error: unknown };
}

/** What one conversation's jobs did on the cached entries. It is committed whole or not at all. */
interface Attempt {
  readonly jobs: Job[];
  /** By key. */
  readonly read: Map<string, sql.ReadRow>;
  readonly written: Map<string, ChangedRow>;
}

/** PostgreSQL takes a lock for each conversation in a group, from a table of fixed size. */
const LARGEST_GROUP = 64;
const MAX_MISSES = 3;
/** A job that moves more characters than this would hold up its group. */
const LARGEST_JOB = 200_000;
const SERIALIZATION_FAILURE = "40001";

/**
 * Commits in one round trip. Work runs on the cached entries, and one statement checks them and writes, for many
 * conversations at once. It never waits for a lock: work that is shared, large or contended goes to `withLocks`.
 */
export class OptimisticCommits {
  private readonly waiting: Job[] = [];
  private draining: Promise<void> | undefined;
  private readonly connected: Connected;
  private readonly cache: EntryCache;
  private readonly withLocks: (lane: string, work: Work) => Promise<void>;

  constructor(connected: Connected, cache: EntryCache, withLocks: (lane: string, work: Work) => Promise<void>) {
    this.connected = connected;
    this.cache = cache;
    this.withLocks = withLocks;
  }

  add(work: Work): Promise<void> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ work, resolve, reject, misses: 0 });
      this.draining ??= this.drain();
    });
  }

  async idle(): Promise<void> {
    await this.draining;
  }

  private async drain(): Promise<void> {
    do {
      // Lets a group gather.
      await setImmediate();
      const attempts = new Map<string, Attempt>();
      for (const job of this.waiting.splice(0, LARGEST_GROUP)) this.run(job, attempts);
      try {
        if (attempts.size > 0) this.conclude(attempts, await this.send(attempts));
      } catch (error) {
        // Those behind fail too: else each group would wait out a time-out of its own, one after the other.
        const jobs = [...attempts.values()].flatMap((attempt) => attempt.jobs);
        for (const job of [...jobs, ...this.waiting.splice(0)]) job.reject(error);
      }
    } while (this.waiting.length > 0);
    this.draining = undefined;
  }

  /** Each job sees the writes of those before it. */
  private run(job: Job, attempts: Map<string, Attempt>): void {
    const spaces = new Set<string>();
    const read = new Map<string, string | null>();
    let writes: readonly StoreWrite[] = [];
    let rows: ChangedRow[] = [];
    job.thrown = undefined;
    try {
      writes = job.work((space, key) => {
        spaces.add(space);
        const earlier = attempts.get(space);
        const written = earlier?.written.get(key);
        if (written) return parseEntry(written.value);
        const text = (earlier?.read.get(key) ?? { value: this.cache.get(space, key) }).value;
        read.set(key, text);
        return parseEntry(text);
      });
      rows = writes.map(changedRow);
    } catch (error) {
      job.thrown = { error };
      writes = [];
    }
    for (const write of writes) spaces.add(write.space);
    const [space = ""] = spaces;
    const shared = [...spaces].find((name) => !name.startsWith(CONVERSATION_SPACE));
    const length = [...read.values(), ...rows.map(({ value }) => value)].reduce(
      (sum, text) => sum + (text?.length ?? 0),
      0,
    );
    if (spaces.size !== 1 || shared !== undefined || length > LARGEST_JOB) {
      job.resolve(this.withLocks(shared ?? space, job.work));
      return;
    }
    const attempt: Attempt = attempts.get(space) ?? { jobs: [], read: new Map(), written: new Map() };
    attempts.set(space, attempt);
    attempt.jobs.push(job);
    const name = storedName(space);
    for (const [key, value] of read) attempt.read.set(key, { space: name, key: storedName(key), value });
    for (const [index, { key }] of writes.entries()) attempt.written.set(key, rows[index] as ChangedRow);
  }

  private send(attempts: Map<string, Attempt>): Promise<sql.Verdict[] | undefined> {
    const all = [...attempts.values()];
    const read = all.flatMap((attempt) => [...attempt.read.values()]);
    const written = all.flatMap((attempt) => [...attempt.written.values()]);
    return this.connected((send) =>
      send<sql.Verdict>(sql.CHECK_AND_WRITE, [JSON.stringify(written), Date.now(), JSON.stringify(read)]).catch(
        (error: unknown) => {
          // Where the server's default isolation is stricter, a lost race is an error.
          if (isRecord(error) && error.code === SERIALIZATION_FAILURE) return undefined;
          throw error;
        },
      ),
    );
  }

  private conclude(attempts: Map<string, Attempt>, verdicts: sql.Verdict[] | undefined): void {
    for (const [space, { jobs, read, written }] of attempts) {
      const name = storedName(space);
      const own = verdicts?.filter((verdict) => verdict.space === name) ?? [];
      const stale = new Map(own.flatMap(({ key, value }) => (key === null ? [] : [[key, value] as const])));
      if (verdicts && stale.size === 0 && (written.size === 0 || own.length > 0)) {
        for (const [key, { value }] of written) this.cache.set(space, key, value);
        for (const job of jobs) job.thrown ? job.reject(job.thrown.error) : job.resolve();
        continue;
      }
      for (const [key, row] of read) if (stale.has(row.key)) this.cache.set(space, key, stale.get(row.key) ?? null);
      for (const job of jobs) {
        if (stale.size > 0 && ++job.misses <= MAX_MISSES) this.waiting.push(job);
        else job.resolve(this.withLocks(space, job.work));
      }
    }
  }
}
