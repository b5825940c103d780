import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FileStore } from "../../stores/file-store.ts";
import { stateFolder } from "./state-folder.ts";

const DAY = 24 * 3_600_000;
/** Three times as long as Claude Code keeps a session by default, so that none is resumed without its limits. */
const KEPT_DAYS = 90;
const TIMEOUT_MS = 10_000;

/** The default store: the user's own folder, from which old sessions go by themselves. */
export class SessionStore extends FileStore {
  readonly #sweptFile: string;

  constructor(folder = join(stateFolder(), "sessions")) {
    super(folder, TIMEOUT_MS);
    this.#sweptFile = join(folder, "swept");
  }

  /** It does the work once a day. */
  async sweep(): Promise<void> {
    const sweptAt = statSync(this.#sweptFile, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - sweptAt < DAY) return;
    writeFileSync(this.#sweptFile, "");
    await this.expire(new Date(Date.now() - KEPT_DAYS * DAY), true);
  }
}
