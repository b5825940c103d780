import { appendFileSync, closeSync, mkdtempSync, openSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Disk space for what would not fit in memory. Nothing is created until the first write. */
export class ScratchFile {
  size = 0;
  #file: { readonly folder: string; readonly descriptor: number } | undefined;

  append(text: string): void {
    this.#file ??= open();
    const bytes = Buffer.from(text);
    appendFileSync(this.#file.descriptor, bytes);
    this.size += bytes.length;
  }

  read(start: number, end: number): Buffer {
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.subarray(0, this.#file ? readSync(this.#file.descriptor, bytes, 0, bytes.length, start) : 0);
  }

  close(): void {
    if (!this.#file) return;
    closeSync(this.#file.descriptor);
    rmSync(this.#file.folder, { recursive: true, force: true });
    this.#file = undefined;
  }
}

function open(): { folder: string; descriptor: number } {
  const folder = mkdtempSync(join(tmpdir(), "toolrail-"));
  const descriptor = openSync(join(folder, "scratch"), "a+");
  // An open file outlives its name, so even a killed audit leaves no trace text behind. Windows deletes on close.
  if (process.platform !== "win32") rmSync(folder, { recursive: true });
  return { folder, descriptor };
}
