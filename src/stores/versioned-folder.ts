import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { StoreError } from "../errors.ts";

/** In a commit's folder, an empty file with this ending stands for the deletion of another. */
const DELETE = ".delete";
const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;

/**
 * Files that processes change together, all or nothing. Node has no lock that a killed process lets go of, so there is
 * none: the name of the one file in `head` is the current version, and only one process can rename it. A commit's
 * files wait in `commits/<version>` until then, and whoever comes next moves them into `files`.
 */
export class VersionedFolder {
  readonly #head: string;
  readonly #commits: string;
  readonly #files: string;

  constructor(folder: string) {
    this.#head = join(folder, "head");
    this.#commits = join(folder, "commits");
    this.#files = join(folder, "files");
    if (existsSync(this.#head)) return;
    for (const path of [this.#commits, this.#files]) mkdirSync(path, PRIVATE_FOLDER);
    const draft = join(this.#commits, versionName(0));
    try {
      mkdirSync(draft, PRIVATE_FOLDER);
      writeFileSync(join(draft, "0-start"), "");
      renameSync(draft, this.#head);
    } catch (error) {
      remove(draft);
      if (!existsSync(this.#head)) throw error;
    }
  }

  pathOf(name: string): string {
    return join(this.#files, name);
  }

  names(): string[] {
    return readdirSync(this.#files);
  }

  /** The version whose files are all in place. None if another process is in the way: try again. */
  settle(): string | undefined {
    const version = readdirSync(this.#head).find((name) => /^\d+-\w+$/.test(name));
    // A listing that was made during a rename may show neither name, or the old one.
    if (version === undefined || !this.isCurrent(version)) return undefined;
    return this.#apply(version) ? version : undefined;
  }

  /** What was read since `settle` is true only if this still holds. */
  isCurrent(version: string): boolean {
    return existsSync(join(this.#head, version));
  }

  /** `undefined` deletes a file. False, with nothing changed, if `base` is no longer the current version. */
  commit(base: string, changes: ReadonlyMap<string, string | undefined>): boolean {
    const version = versionName(numberOf(base) + 1);
    const draft = join(this.#commits, version);
    const now = new Date();
    try {
      mkdirSync(draft, PRIVATE_FOLDER);
      for (const [name, text] of changes) {
        const path = join(draft, text === undefined ? name + DELETE : name);
        writeFileSync(path, text ?? "", { mode: 0o600, flush: text !== undefined });
        utimesSync(path, now, now);
      }
      renameSync(join(this.#head, base), join(this.#head, version));
    } catch (error) {
      remove(draft);
      if (this.isCurrent(base)) throw error;
      return false;
    }
    this.#apply(version);
    return true;
  }

  /** Deletes what killed processes left of commits that can no longer succeed. */
  dropAbandoned(current: string): void {
    for (const name of unlessGone(() => readdirSync(this.#commits)) ?? [])
      if (name !== current && numberOf(name) <= numberOf(current)) remove(join(this.#commits, name));
  }

  /** Each move starts or ends in the commit's folder, which is gone before the next commit. So a late one does nothing. */
  #apply(version: string): boolean {
    const commit = join(this.#commits, version);
    if (!existsSync(commit)) return true;
    for (const name of unlessGone(() => readdirSync(commit)) ?? []) {
      if (name.endsWith(DELETE))
        unlessGone(() => renameSync(this.pathOf(name.slice(0, -DELETE.length)), join(commit, name)));
      else unlessGone(() => renameSync(join(commit, name), this.pathOf(name)));
    }
    if (!existsSync(this.#files)) throw new StoreError("its folder `files` is missing.");
    remove(commit);
    return !existsSync(commit);
  }
}

export function unlessGone<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function remove(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 2, retryDelay: 1 });
}

function versionName(number: number): string {
  return `${number}-${process.pid}x${Math.random().toString(36).slice(2)}`;
}

function numberOf(version: string): number {
  return Number.parseInt(version, 10);
}
