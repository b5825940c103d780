import { count } from "../audit/report/wording.ts";
import type { AuditProgress } from "../audit/run-audit.ts";

const INTERVAL_MS = 200;
const ERASE_LINE = "\r\x1b[K";

interface Terminal {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

/** One line that is rewritten in place. It stays off pipes and logs, and off an audit that is over at once. */
export class ProgressLine {
  readonly #terminal: Terminal;
  #lastAt = Date.now();
  #shown = false;

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
  }

  show({ bytes, totalBytes, conversations, violations }: AuditProgress): void {
    if (!this.#terminal.isTTY || Date.now() - this.#lastAt < INTERVAL_MS) return;
    this.#lastAt = Date.now();
    this.#shown = true;
    const share = totalBytes ? `${Math.min(100, Math.floor((100 * bytes) / totalBytes))}%, ` : "";
    const found = `${count(conversations, "conversation")}, ${count(violations, "violation")}`;
    const line = `Auditing: ${share}${(bytes / 1e6).toFixed(0)} MB, ${found}`;
    this.#terminal.write(ERASE_LINE + line.slice(0, (this.#terminal.columns || 80) - 1));
  }

  clear(): void {
    if (this.#shown) this.#terminal.write(ERASE_LINE);
  }
}
