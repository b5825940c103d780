import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { digest } from "../digest.ts";
import { StoreError, UsageError } from "../errors.ts";
import { errorMessage, type Json } from "../json.ts";
import { expiryTime } from "../state/memory-store.ts";
import { CONVERSATION_SPACE, type StoreEntry, type StoreRead, type StoreWrite } from "../state/store.ts";
import { checkedTimeout, type DurableStore, type DurableStoreOptions, EXPIRY_BATCH } from "./durable-store.ts";
import { unlessGone, VersionedFolder } from "./versioned-folder.ts";

const FILE_FORMAT = 1;

type Stored = readonly [value: Json, unsettled?: true];

interface SpaceFile {
  readonly format: number;
  readonly space: string;
  readonly entries: readonly (readonly [key: string, Stored])[];
}

/** The new text of each file that a transaction changes. */
type Changes = Map<string, string | undefined>;

/** A store in a folder of JSON files, for any number of processes on one machine. It needs no driver. */
export function fileStore(folder: string, options: DurableStoreOptions = {}): DurableStore {
  if (typeof folder !== "string" || folder === "")
    throw new UsageError('fileStore() takes the path of a folder, such as "toolrail-state".');
  return new FileStore(resolve(folder), checkedTimeout(options));
}

export class FileStore implements DurableStore {
  readonly #path: string;
  readonly #timeoutMs: number;
  readonly #folder: VersionedFolder;
  #isClosed = false;

  constructor(path: string, timeoutMs: number) {
    this.#path = path;
    this.#timeoutMs = timeoutMs;
    this.#folder = this.#onDisk(() => new VersionedFolder(path));
  }

  async transact(work: (read: StoreRead) => readonly StoreWrite[]): Promise<void> {
    await this.#atomically(() => {
      const spaces = new Map<string, Map<string, Stored>>();
      const entriesOf = (space: string): Map<string, Stored> => {
        const entries = spaces.get(space) ?? new Map(this.#read(fileOf(space))?.entries);
        spaces.set(space, entries);
        return entries;
      };
      const writes = work((space, key) => entriesOf(space).get(key)?.[0]);
      for (const { space, key, value, unsettled } of writes) {
        if (value === undefined) entriesOf(space).delete(key);
        else entriesOf(space).set(key, unsettled ? [value, true] : [value]);
      }
      const written = [...new Set(writes.map(({ space }) => space))];
      return new Map(written.map((space) => [fileOf(space), textOf(space, entriesOf(space))]));
    });
  }

  async unsettled(): Promise<StoreEntry[]> {
    return (await this.#names()).flatMap((name) => {
      const { space = "", entries = [] } = this.#read(name) ?? {};
      return entries.flatMap(([key, [value, unsettled]]) => (unsettled ? [{ space, key, value }] : []));
    });
  }

  /** With `evenUnsettled`, for a store whose unknown calls nobody is going to settle. */
  async expire(before: Date, evenUnsettled = false): Promise<number> {
    const cutoff = expiryTime(before);
    const isOld = (name: string): boolean =>
      name.startsWith("conversation-") &&
      Math.round(statSync(this.#folder.pathOf(name), { throwIfNoEntry: false })?.mtimeMs ?? cutoff) < cutoff &&
      (evenUnsettled || !this.#read(name)?.entries.some(([, [, unsettled]]) => unsettled));
    const old = (await this.#names()).filter(isOld);
    let total = 0;
    for (let start = 0; start < old.length; start += EXPIRY_BATCH) {
      const batch = old.slice(start, start + EXPIRY_BATCH);
      total += await this.#atomically(() => new Map(batch.filter(isOld).map((name) => [name, undefined])));
    }
    return total;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
  }

  async #names(): Promise<string[]> {
    const version = await this.#untilDone(() => this.#onDisk(() => this.#folder.settle()));
    return this.#onDisk(() => {
      this.#folder.dropAbandoned(version);
      return this.#folder.names().filter((name) => name.endsWith(".json"));
    });
  }

  /** Runs `plan` until no other process has come between its reads and its commit. Gives the number of changes. */
  #atomically(plan: () => Changes): Promise<number> {
    return this.#untilDone(() => {
      const version = this.#onDisk(() => this.#folder.settle());
      if (version === undefined) return undefined;
      let changes: Changes;
      try {
        changes = plan();
      } catch (error) {
        if (this.#folder.isCurrent(version)) throw error;
        return undefined;
      }
      const isDone =
        changes.size === 0
          ? this.#folder.isCurrent(version)
          : this.#onDisk(() => this.#folder.commit(version, changes));
      return isDone ? changes.size : undefined;
    });
  }

  async #untilDone<Result>(attempt: () => Result | undefined): Promise<Result> {
    if (this.#isClosed) throw this.#failure("it was closed.");
    let deadline: number | undefined;
    for (let tries = 1; ; tries++) {
      const result = attempt();
      if (result !== undefined) return result;
      deadline ??= performance.now() + this.#timeoutMs;
      if (performance.now() > deadline)
        throw this.#failure(`it stayed busy for ${this.#timeoutMs} ms, or its folder \`head\` has been emptied.`);
      await new Promise((resolve) => setTimeout(resolve, Math.random() * Math.min(4 * tries, 40)));
    }
  }

  #read(name: string): SpaceFile | undefined {
    const text = this.#onDisk(() => unlessGone(() => readFileSync(this.#folder.pathOf(name), "utf8")));
    if (text === undefined) return undefined;
    let file: Partial<SpaceFile> = {};
    try {
      file = Object(JSON.parse(text));
    } catch {
      // It is reported below, without the parser's quotation of what the file holds.
    }
    if (file.format === FILE_FORMAT && Array.isArray(file.entries)) return file as SpaceFile;
    throw this.#failure(
      Number(file.format) > FILE_FORMAT
        ? `${name} has format ${file.format}, and this version of toolrail reads format ${FILE_FORMAT}. Upgrade toolrail.`
        : `${name} is damaged. Restore it, or delete it to forget what it held.`,
    );
  }

  #onDisk<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw this.#failure(errorMessage(error), error);
    }
  }

  #failure(reason: string, cause?: unknown): StoreError {
    return new StoreError(`The file store ${this.#path} cannot be used: ${reason}`, { cause });
  }
}

function fileOf(space: string): string {
  // As JSON, since UTF-8 would give every lone surrogate the same bytes.
  return `${space.startsWith(CONVERSATION_SPACE) ? "conversation" : "shared"}-${digest(JSON.stringify(space))}.json`;
}

function textOf(space: string, entries: ReadonlyMap<string, Stored>): string | undefined {
  return entries.size === 0 ? undefined : JSON.stringify({ format: FILE_FORMAT, space, entries: [...entries] });
}
