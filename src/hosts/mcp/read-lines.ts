import type { Readable } from "node:stream";

/** In characters. The official SDKs stop at 10 MiB. */
export const LONGEST_MESSAGE = 64 * 1024 * 1024;

/** The lines that are not blank. Not `readline`, which also ends a line at U+2028, a legal character in JSON text. */
export async function* readLines(input: Readable): AsyncGenerator<string> {
  let line = "";
  for await (const chunk of input.setEncoding("utf8") as AsyncIterable<string>) {
    for (const [index, part] of chunk.split("\n").entries()) {
      if (index > 0) {
        if (line.trim()) yield line.trim();
        line = "";
      }
      line += part;
      if (line.length > LONGEST_MESSAGE) throw new Error("it sent a message of more than 64 MiB");
    }
  }
  if (line.trim()) yield line.trim();
}
