import { type Expression, Fault, type Variables } from "../expressions/expression.ts";
import { faithfulText } from "../expressions/json-text.ts";

const MAX_VALUE_LENGTH = 200;

/** A rule's `message` with `${…}` in it. */
export class Template {
  readonly parts: readonly (string | Expression)[];

  constructor(parts: readonly (string | Expression)[]) {
    this.parts = parts;
  }

  get expressions(): Expression[] {
    return this.parts.filter((part) => typeof part !== "string");
  }

  /** The whole sentences before its first value, if there are any. Later ones may refer to that value. */
  get opening(): string | undefined {
    return /^.*\p{Sentence_Terminal}(?=\s+\p{Lu}|\s*\p{Lo})/su.exec(String(this.parts[0]))?.[0];
  }

  /** Nothing if a value can't be worked out. */
  fill(variables: Variables): string | undefined {
    const values = this.parts.map((part) => (typeof part === "string" ? part : shown(part.evaluate(variables))));
    return values.includes(undefined) ? undefined : values.join("");
  }
}

/** Text and the sources of its `${…}` in turn, starting with text. Throws if one is not closed. */
export function splitMessage(message: string): string[] {
  const parts: string[] = [];
  let from = 0;
  for (let start = message.indexOf("${"); start >= 0; start = message.indexOf("${", from)) {
    const end = closingBrace(message, start + 2);
    parts.push(message.slice(from, start), message.slice(start + 2, end));
    from = end + 1;
  }
  return [...parts, message.slice(from)];
}

function closingBrace(message: string, from: number): number {
  let [depth, quote] = [0, ""];
  for (let at = from; at < message.length; at++) {
    const character = message[at] as string;
    if (quote && character === "\\") at++;
    else if (quote) quote = character === quote ? "" : quote;
    else if (character === "'" || character === '"') quote = character;
    else if (character === "{") depth++;
    else if (character === "}" && depth-- === 0) return at;
  }
  throw new Error("An expression in this message has no closing brace.");
}

function shown(value: unknown): string | undefined {
  if (value === undefined || value instanceof Fault) return undefined;
  // 0.1 + 0.2 is 0.3 to whoever reads it.
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
  const text = value instanceof Date ? value.toJSON() : faithfulText(value);
  return text?.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}…` : (text ?? undefined);
}
