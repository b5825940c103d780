import { isRecord } from "../../json.ts";
import type { Transcript } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";

export type Fields = Record<string, unknown>;

/** Reads one part of a message's content. Returns false if the part is not of its format. */
export type PartReader = (part: Fields, into: Transcript) => boolean;

/** The text of a part, if it is text that the user reads. Reasoning is not. */
export function textOfPart(part: unknown): string | undefined {
  if (typeof part === "string") return part;
  if (!isRecord(part) || part.thought === true) return undefined;
  const { type } = part;
  if (type !== undefined && type !== "text" && type !== "output_text" && type !== "input_text" && type !== "refusal") {
    return undefined;
  }
  const text = part.text ?? part.refusal ?? (type === "text" ? part.content : undefined);
  return typeof text === "string" ? text : undefined;
}

/** The objects in a list that may be absent. */
export function listOf(value: unknown, name: string): Fields[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value) && value.every(isRecord)) return value;
  throw new UnreadableError(`"${name}" should be a list of objects`);
}

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}
