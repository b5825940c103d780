import { openSources, type TraceSource } from "../../src/traces/input/open-sources.ts";
import { readRecordings } from "../../src/traces/input/read-recordings.ts";
import type { RecordedCall } from "../../src/traces/recorded-events.ts";
import type { Recording } from "../../src/traces/recording.ts";

export interface Outline {
  /** Each conversation as lines: `user: …`, `answer: …`, or a step's calls with their results. */
  conversations: string[][];
  recordings: Recording[];
  indexes: number[];
  errors: string[];
}

/** What the audit's readers make of a source, in a form that is easy to compare. */
export async function readOutline(source: TraceSource): Promise<Outline> {
  const outline: Outline = { conversations: [], recordings: [], indexes: [], errors: [] };
  for (const opened of await openSources([source])) {
    await readRecordings(opened, {
      recording(recording, index) {
        outline.recordings.push(recording);
        outline.conversations.push(linesOf(recording));
        outline.indexes.push(index);
      },
      error: (message, line) => outline.errors.push(line === undefined ? message : `${line}: ${message}`),
    });
  }
  return outline;
}

/** The one conversation in some parsed data. */
export async function outlineOf(data: unknown): Promise<string[] | undefined> {
  const { conversations, errors } = await readOutline({ name: "data", data });
  if (errors.length > 0 || conversations.length > 1) throw new Error(errors.join("\n") || "several conversations");
  return conversations[0];
}

/** Text as a stream of chunks of one size. */
export function streamOf(text: string | Buffer, size = 65536): TraceSource {
  const bytes = Buffer.from(text);
  async function* stream(): AsyncIterable<Uint8Array> {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return { name: "text", stream: stream() };
}

function linesOf({ events }: Recording): string[] {
  return events.flatMap((event) => {
    if (event.type === "result") return [];
    if (event.type === "user") return `user: ${event.text}`;
    const cut = event.stop === "done" ? "" : ` (${event.stop})`;
    return (event.calls.length === 0 ? `answer: ${event.text}` : event.calls.map(describeCall).join(" | ")) + cut;
  });
}

function describeCall({ tool, args, result }: RecordedCall): string {
  return `${tool}(${JSON.stringify(args)}) ${result ? `${result.status} ${result.text}` : "no result"}`;
}
