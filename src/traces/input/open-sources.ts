import { open, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { UsageError } from "../../errors.ts";

/** A file or folder by its path, a stream of JSON text, or recordings that are already parsed. */
export type TraceSource =
  | string
  | { readonly name: string; readonly stream: AsyncIterable<Uint8Array | string> }
  | { readonly name: string; readonly data: unknown };

export interface OpenSource {
  readonly name: string;
  /** Unknown for a stream. */
  readonly bytes?: number;
  /** Throws if the source can't be read. A chunk may be overwritten by the next. */
  chunks(): AsyncIterable<Uint8Array | string> | Iterable<string>;
}

const CHUNK_BYTES = 1024 * 1024;
/** Rotated and packed files too: one that is read, or refused aloud, beats one that is passed over. */
const TRACE_FILE = /\.(?:json|jsonl|ndjson)(?:\.\d+)?(?:\.gz)?$/i;

export async function openSources(sources: readonly TraceSource[]): Promise<OpenSource[]> {
  const opened: OpenSource[][] = [];
  for (const source of sources) {
    if (typeof source === "string") opened.push(await openPath(source));
    else if (typeof source?.name !== "string" || !("stream" in source || "data" in source)) {
      throw new UsageError("A source is a path, { name, stream } or { name, data }. Pass messages as data.");
    } else if ("stream" in source) opened.push([{ name: source.name, chunks: () => source.stream }]);
    else opened.push([{ name: source.name, chunks: () => [JSON.stringify(source.data) ?? ""] }]);
  }
  return opened.flat();
}

async function openPath(path: string): Promise<OpenSource[]> {
  try {
    const stats = await stat(path);
    const chunks = (): AsyncIterable<Uint8Array> => readChunks(path, stats.size);
    if (!stats.isDirectory()) return [{ name: path, bytes: stats.isFile() ? stats.size : undefined, chunks }];
    const files = await openFolder(path);
    return files.length > 0 ? files : [unreadable(path, new Error("this folder has no .json, .jsonl or .ndjson file"))];
  } catch (error) {
    return [unreadable(path, error)];
  }
}

/** One buffer serves every chunk, which spares the allocator and the collector a whole file's worth. */
async function* readChunks(path: string, size: number): AsyncIterable<Uint8Array> {
  const file = await open(path);
  try {
    const buffer = Buffer.allocUnsafe(Math.min(size || CHUNK_BYTES, CHUNK_BYTES));
    for (let read = await file.read(buffer); read.bytesRead > 0; read = await file.read(buffer)) {
      yield buffer.subarray(0, read.bytesRead);
    }
  } finally {
    await file.close();
  }
}

async function openFolder(folder: string): Promise<OpenSource[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const opened: OpenSource[][] = [];
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) opened.push(await openFolder(path).catch((error) => [unreadable(path, error)]));
    else if (TRACE_FILE.test(entry.name)) opened.push(await openPath(path));
  }
  return opened.flat();
}

function unreadable(name: string, error: unknown): OpenSource {
  const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
  return {
    name,
    bytes: 0,
    chunks: () => {
      throw missing ? new Error("no such file or folder") : error;
    },
  };
}
