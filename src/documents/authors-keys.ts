import { isRecord } from "../json.ts";

/** A file's top-level keys, without those that are the author's own: `x-` keys hold YAML anchors, and `$schema` is for editors. */
export function withoutAuthorsKeys(written: unknown): unknown {
  if (!isRecord(written)) return written;
  return Object.fromEntries(Object.entries(written).filter(([key]) => key !== "$schema" && !key.startsWith("x-")));
}
