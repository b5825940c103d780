import type { Args } from "../expressions/expression.ts";
import { isRecord, parseJsonOrText } from "../json.ts";

/** A call that toolrail made, with what the model is shown of its result. No `text`: it was too long. */
export interface ShownLookup {
  readonly tool: string;
  readonly args: Args;
  readonly text: string | undefined;
  readonly isError: boolean;
}

const OPENING = " has not run yet, because these had to be checked first. That is now done.";
const BESIDE = "Their results are with those of the other calls that you made.";
const TOO_LONG = "more than fits here, so make this call yourself.";
const RESULT_LINE = /^([^\s(]+)\((\{.*?\})\) (?:(returned|gave an error): (.*)|gave more than fits here.*)$/s;

/** The result of a refused call that toolrail has made lookups for. */
export function mendedText(tool: string, lookups: readonly ShownLookup[], advice: string | undefined): string {
  const lines = lookups.length > 0 ? lookups.map(resultLine) : [BESIDE];
  return [tool + OPENING, ...lines, ...(advice ? [advice] : [])].join("\n");
}

/** Further lines are indented, so that no result can pose as another, or as advice. */
function resultLine({ tool, args, text, isError }: ShownLookup): string {
  const call = `${tool}(${JSON.stringify(args)})`;
  if (text === undefined) return `${call} gave ${TOO_LONG}`;
  return `${call} ${isError ? "gave an error" : "returned"}: ${text.replaceAll("\n", "\n  ")}`;
}

/** The lookups in such a result, for the audit. Nothing if it is any other text. */
export function readMendedText(tool: string, text: string): ShownLookup[] | undefined {
  if (!text.startsWith(`${tool}${OPENING}\n`)) return undefined;
  return text.split(/\n(?! {2})/).flatMap((line): ShownLookup[] => {
    const [, name, written = "", verb, result] = RESULT_LINE.exec(line) ?? [];
    const args = parseJsonOrText(written);
    if (name === undefined || !isRecord(args)) return [];
    return [{ tool: name, args, text: result?.replaceAll("\n  ", "\n"), isError: verb !== "returned" }];
  });
}
