import { z } from "zod";
import { readDocument } from "../documents/read-yaml.ts";
import { readText } from "../node/read-text.ts";

/** The value of `--context`: a JSON object, or the path of a file that holds one. */
export function readContext(source: string): Record<string, unknown> {
  const schema = z.record(z.string(), z.unknown());
  if (source.trimStart().startsWith("{")) return readDocument(schema, source, "--context");
  return readDocument(schema, readText(source), source);
}
