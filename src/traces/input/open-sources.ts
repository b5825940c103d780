import { open, readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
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
  /** The transcripts of a Claude Code session's subagents, which are read with it. */
  readonly subagents?: readonly OpenSource[];
  /** Throws if the source can't be read. A chunk may be overwritten by the next. */
  chunks(): AsyncIterable<Uint8Array | string> | Iterable<string>;
}

const CHUNK_BYTES = 1024 * 1024;
/** Rotated and packed files too: one that is read, or refused aloud, beats one that is passed over. */
const TRACE_FILE = /\.(?:json|jsonl|ndjson)(?:\.\d+)?(?:\.gz)?$/i;
const BESIDE_TRANSCRIPTS = /^(?:agent-.+\.meta|sessions-index)\.json$/;
const SESSION_ID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

export async function openSources(sources: readonly TraceSource[]): Promise<OpenSource[]> {
  const opened: OpenSource[][] = [];
  for (const source of sources) {
    if (typeof source === "string") opened.push(await openPath(source));
    else if (typeof source?.name !== "string" || !("stream" in source || "data" in source)) {
      throw new UsageError("A source is a path, { name, stream } or { name, data }. Pass messages as data.");
    } else if ("stream" in source) opened.push([{ name: source.name, chunks: () => source.stream }]);
    else opened.push([{ name: source.name, chunks: () => [JSON.stringify(source.data) ?? ""] }]);
  }
  // A shell's glob may name a subagent's file beside its session.
  const included = new Set(opened.flat().flatMap(({ subagents = [] }) => subagents.map(({ name }) => resolve(name))));
  return opened.flat().filter(({ name }) => included.size === 0 || !included.has(resolve(name)));
}

async function openPath(path: string): Promise<OpenSource[]> {
  try {
    const stats = await stat(path);
    const chunks = (): AsyncIterable<Uint8Array> => readChunks(path, stats.size);
    if (!stats.isDirectory()) {
      const subagents = await subagentsOf(path);
      const bytes = subagents.reduce((sum, { bytes = 0 }) => sum + bytes, stats.size);
      return [{ name: path, bytes: stats.isFile() ? bytes : undefined, subagents, chunks }];
    }
    const files = await openFolder(path);
    return files.length > 0 ? files : [unreadable(path, new Error("this folder has no .json, .jsonl or .ndjson file"))];
  } catch (error) {
    return [unreadable(path, error)];
  }
}

async function subagentsOf(path: string): Promise<OpenSource[]> {
  if (!path.endsWith(".jsonl")) return [];
  const folder = join(path.slice(0, -".jsonl".length), "subagents");
  try {
    return await openFolder(folder);
  } catch (error) {
    return /^ENO(?:ENT|TDIR)$/.test((error as NodeJS.ErrnoException).code ?? "") ? [] : [unreadable(folder, error)];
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
  const names = new Set(entries.map(({ name }) => name));
  const opened: OpenSource[][] = [];
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))) {
    if (entry.name.startsWith(".") || entry.name === "node_modules" || BESIDE_TRANSCRIPTS.test(entry.name)) continue;
    // A session's folder holds its subagents, which are read with it, and its tools' long outputs.
    if (SESSION_ID.test(entry.name) && names.has(`${entry.name}.jsonl`)) continue;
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
