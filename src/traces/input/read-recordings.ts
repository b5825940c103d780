import { errorMessage } from "../../json.ts";
import { JsonSplitter } from "./json-splitter.ts";
import type { OpenSource } from "./open-sources.ts";
import { type RecordingListener, RecordingSink } from "./recording-sink.ts";

const MAX_ERRORS_SHOWN = 20;
/** A file that starts with this many bad values and no good one is some other kind of file. */
const MAX_ERRORS_AT_START = 1000;

/** Streams the conversations of one source to a listener. Bad input goes to the listener too, and is never thrown. */
export async function readRecordings(
  source: OpenSource,
  listener: RecordingListener,
  onBytes: (count: number) => void = () => {},
): Promise<void> {
  let errors = 0;
  let prefix = "";
  const sink = new RecordingSink({
    recording: listener.recording,
    error(message, line) {
      if (++errors > MAX_ERRORS_SHOWN) return;
      if (prefix === "") listener.error(message, line);
      else listener.error(`${prefix}${line === undefined ? "" : `:${line}`}: ${message}`, undefined);
    },
  });
  try {
    for (const part of [source, ...(source.subagents ?? [])]) {
      prefix = part === source ? "" : part.name;
      const splitter = new JsonSplitter(sink);
      for await (const chunk of chunksOf(part, sink)) {
        splitter.write(chunk);
        onBytes(chunk.length);
        if (errors >= MAX_ERRORS_AT_START && sink.isEmpty) {
          listener.error("nothing at its start is a recording, so the rest was not read", undefined);
          return;
        }
        if (splitter.stopped) break;
      }
      splitter.end();
    }
    prefix = "";
    sink.end();
    if (errors > MAX_ERRORS_SHOWN) listener.error(`${errors - MAX_ERRORS_SHOWN} more errors are not shown`, undefined);
  } finally {
    sink.close();
  }
}

async function* chunksOf(source: OpenSource, sink: RecordingSink): AsyncIterable<Buffer> {
  try {
    for await (const chunk of source.chunks()) yield Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
  } catch (error) {
    sink.error(errorMessage(error), {});
  }
}
