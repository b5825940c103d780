import { configure } from "safe-stable-stringify";
import { isError } from "./realm.ts";

export type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json | undefined };

const sortedStringify = configure({ deterministic: true });

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** JSON with sorted keys, so equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return sortedStringify(value) ?? "null";
}

/** The text that a model reads for a tool's output. */
export function outputText(output: unknown): string {
  if (typeof output === "string") return output;
  try {
    return JSON.stringify(output) ?? "";
  } catch {
    // A BigInt or a cycle. The native function goes first, as it is several times faster.
    return unsortedStringify(output) ?? "";
  }
}

const unsortedStringify = configure({ deterministic: false });

export function parseJsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function errorMessage(error: unknown): string {
  return isError(error) ? error.message : String(error);
}
