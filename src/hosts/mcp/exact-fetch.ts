import { randomUUID } from "node:crypto";
import { markLargeIntegers } from "./json-rpc.ts";
import { LONGEST_MESSAGE } from "./read-lines.ts";

/** The SDK parses each message, which would round a 64-bit id. So such an integer passes through it as a marked string. */
export class LargeIntegers {
  readonly #mark = randomUUID();
  readonly #marked = new RegExp(`"${this.#mark}(-?\\d+)"`, "g");

  mark(json: string): string {
    return markLargeIntegers(json, this.#mark);
  }

  unmark(json: string): string {
    return json.replace(this.#marked, "$1");
  }

  /** A marked string's digits, or any other text as it is. */
  plain(text: string): string {
    return text.replace(this.#mark, "");
  }
}

/** A `fetch` for the SDK's transport that keeps large integers exact. `onStream` hears which requests get a stream. */
export function exactFetch(
  integers: LargeIntegers,
  onStream: (id: unknown) => void,
): (url: string | URL, init?: RequestInit) => Promise<Response> {
  return async (url, init = {}) => {
    const sent = typeof init.body === "string" ? init.body : undefined;
    const response = await fetch(url, { ...init, body: sent && integers.unmark(sent) });
    if (!response.ok || response.status === 202 || !response.body) return response;
    const isStream = /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
    if (isStream && sent) onStream(JSON.parse(sent).id);
    const mark = (line: string): string => (isStream && !line.startsWith("data:") ? line : integers.mark(line));
    const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(eachLine(mark, isStream));
    return new Response(text.pipeThrough(new TextEncoderStream()), response);
  };
}

/** No JSON string spans two lines, so each can be marked by itself. */
function eachLine(change: (line: string) => string, isStream: boolean): TransformStream<string, string> {
  let [line, size] = ["", 0];
  return new TransformStream({
    transform(chunk, controller) {
      for (const part of chunk.split(/(?<=[\r\n])/)) {
        line += part;
        size += part.length;
        if (size > LONGEST_MESSAGE) throw new Error("it sent a message of more than 64 MiB");
        if (!/[\r\n]/.test(part.slice(-1))) continue;
        controller.enqueue(change(line));
        line = "";
        if (isStream) size = 0;
      }
    },
    flush: (controller) => controller.enqueue(change(line)),
  });
}
