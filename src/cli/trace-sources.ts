import { UsageError } from "../errors.ts";
import type { TraceSource } from "../traces/input/open-sources.ts";

/** The recordings that a command names. `-`, or none at all, is standard input. */
export function sourcesOf(files: readonly string[]): TraceSource[] {
  if (files.length === 0 && process.stdin.isTTY) {
    throw new UsageError("Name the files or folders to read, or pipe a recording to standard input.");
  }
  const names = files.length === 0 ? ["-"] : [...new Set(files)];
  return names.map((name) => (name === "-" ? { name: "<stdin>", stream: process.stdin } : name));
}
