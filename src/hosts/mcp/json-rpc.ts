import { randomUUID } from "node:crypto";
import { configure } from "safe-stable-stringify";
import { isRecord } from "../../json.ts";

export type Fields = Record<string, unknown>;

export interface Request {
  readonly id: unknown;
  readonly method: string;
  readonly params: Fields;
}

/** A response without its id. */
export type Reply = { readonly result: Fields } | { readonly error: Fields };

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

export const errorReply = (code: number, message: string): Reply => ({ error: { code, message } });

/** A part of a message that ought to be an object, or an empty one. */
export const fields = (value: unknown): Fields => (isRecord(value) ? value : {});

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MAY_HOLD_LARGE = /(?:^|[:,[])\s*-?\d{16}/;

/** Turns each integer past 2^53 into a string that starts with `mark`. */
export function markLargeIntegers(json: string, mark: string): string {
  if (!MAY_HOLD_LARGE.test(json)) return json;
  return json.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,308}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
}

/** Like `JSON.parse`, but an integer past 2^53 becomes a bigint: rounding a 64-bit id would name another entity. */
export function parseMessage(line: string): unknown {
  const value = JSON.parse(line);
  if (!MAY_HOLD_LARGE.test(line)) return value;
  const mark = randomUUID();
  const marked = markLargeIntegers(line, mark);
  return JSON.parse(marked, (_, item) =>
    typeof item === "string" && item.startsWith(mark) ? BigInt(item.slice(mark.length)) : item,
  );
}

/** Writes a bigint as its digits. */
export const serialize = configure({ deterministic: false, bigint: true }) as (value: unknown) => string;

/** Plain JSON, with each bigint as a string, which rules compare exactly as a key and refuse as an amount. */
export function plainJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item)));
}
