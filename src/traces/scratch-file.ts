import { appendFileSync, closeSync, mkdtempSync, openSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const BLOCK_BYTES = 256 * 1024;

/** Disk space for what would not fit in memory. Nothing is created until there is a block to write. */
export class ScratchFile {
  size = 0;
  #pending: Buffer[] = [];
  #written = 0;
  #file: { readonly folder: string; readonly descriptor: number } | undefined;

  append(content: string | Buffer): void {
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    this.#pending.push(bytes);
    this.size += bytes.length;
    if (this.size - this.#written >= BLOCK_BYTES) this.#flush();
  }

  read(start: number, end: number): Buffer {
    const { descriptor } = this.#flush();
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
  }

  /** Everything that was appended, in pieces. Then the file is closed. */
  *drain(): Iterable<Buffer> {
    try {
      const end = this.#written;
      const rest = Buffer.concat(this.#pending);
      this.#pending = [];
      for (let at = 0; at < end; at += BLOCK_BYTES) yield this.read(at, Math.min(at + BLOCK_BYTES, end));
      yield rest;
    } finally {
      this.close();
    }
  }

  close(): void {
    if (!this.#file) return;
    closeSync(this.#file.descriptor);
    rmSync(this.#file.folder, { recursive: true, force: true });
    this.#file = undefined;
  }

  #flush(): { readonly descriptor: number } {
    this.#file ??= open();
    if (this.#pending.length > 0) {
      appendFileSync(this.#file.descriptor, Buffer.concat(this.#pending));
      this.#pending = [];
      this.#written = this.size;
    }
    return this.#file;
  }
}

function open(): { folder: string; descriptor: number } {
  const folder = mkdtempSync(join(tmpdir(), "toolrail-"));
  const descriptor = openSync(join(folder, "scratch"), "a+");
  // An open file outlives its name, so even a killed audit leaves no trace text behind. Windows deletes on close.
  if (process.platform !== "win32") rmSync(folder, { recursive: true });
  return { folder, descriptor };
}
