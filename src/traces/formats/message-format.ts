import { isRecord, outputText } from "../../json.ts";
import type { Transcript } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";

export type Fields = Record<string, unknown>;

/** Reads one part of a message's content. Returns false if the part is not of its format. */
export type PartReader = (part: Fields, into: Transcript) => boolean;

const TOKEN_LIMIT = /^(?:length|max_tokens|max_output_tokens|model_context_window_exceeded)$/i;

export function hitTokenLimit(holder: unknown): boolean {
  if (!isRecord(holder)) return false;
  const reason = holder.finish_reason ?? holder.stop_reason ?? holder.finishReason ?? holder.stopReason;
  return typeof reason === "string" && TOKEN_LIMIT.test(reason);
}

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

const MEDIA = /^(?:input_)?(?:image|audio|file|document|media|resource)/;

/** A tool's output as text: content blocks are unwrapped, and any other value is its JSON. */
export function resultText(output: unknown): string {
  if (typeof output === "string") return output;
  if (output === null) return "";
  if (Array.isArray(output) && output.length > 0 && output.every(isBlock)) {
    return output
      .flatMap((block) => textOfPart(block) ?? (block.json === undefined ? [] : outputText(block.json)))
      .join("\n");
  }
  return outputText(output);
}

function isBlock(value: unknown): value is Fields {
  if (!isRecord(value)) return false;
  if (typeof value.type === "string") return textOfPart(value) !== undefined || MEDIA.test(value.type);
  return Object.keys(value).length === 1 && (typeof value.text === "string" || value.json !== undefined);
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
