import { parseJsonOrText } from "../../json.ts";

const TOKEN = /'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|\b(?:True|False|None)\b/gs;
const WORDS: Record<string, string> = { True: "true", False: "false", None: "null" };

/** The JSON of a dict or a list as Python's `str()` writes it. Undefined for any other text, JSON included. */
export function jsonOfPython(text: string): string | undefined {
  if (!/^[[{]/.test(text) || parseJsonOrText(text) !== text) return undefined;
  const json = text.replace(TOKEN, (token, single?: string, double?: string) => {
    const body = single ?? double;
    return body === undefined ? (WORDS[token] as string) : `"${body.replace(/\\x..|\\U.{8}|\\.|"/gs, asJsonEscape)}"`;
  });
  return parseJsonOrText(json) === json ? undefined : json;
}

function asJsonEscape(written: string): string {
  if (written === '"') return '\\"';
  if (written === "\\'") return "'";
  const code = written.length > 2 ? Number(`0x${written.slice(2)}`) : Number.NaN;
  return code <= 0x10ffff ? JSON.stringify(String.fromCodePoint(code)).slice(1, -1) : written;
}
