import { plainText } from "../plain-text.ts";

export interface SignalFormat {
  readonly marker: string;
  readonly values: readonly string[];
  readonly at?: "start" | undefined;
}

export type SignalReading =
  { readonly status: "found"; readonly value: string } | { readonly status: "absent" | "conflicting" | "misplaced" };

// White space is collapsed first and every repetition is bounded, so reading is linear in the answer.
const EMPHASIS = "[*_`]";
const WORD_GAP = "[ *_`\\\\]{0,8}";
const GAP = "[ \\n*_`]{0,12}";
/** A hyphen that touches a number is its sign, and one that starts a line is a bullet. */
const SEPARATOR = "(?:[:=–—→|]|[-=]>|(?<!\\n)-(?!\\d))";
const OPENING = `(?:["'\\p{Pi}\\p{Ps}]${EMPHASIS}{0,3})?`;
const CLOSING = `(?:${EMPHASIS}{0,3} ?[\\p{Pf}\\p{Pe}])?`;
const WRAPPING = "[ *_`\"'\\p{Pi}\\p{Pf}\\p{Ps}\\p{Pe}<>]{0,12}";
/** Scripts without letter case mostly do without spaces too, so they have no word boundary to ask for. */
const WORD = "[\\p{LC}\\p{N}]";

/** `NO-ONE`, `NO'S`, `NO_TRADE`, `1.5`, and `NO *CLEAR* WINNER`, where the mark opens the next word. */
const RUNS_ON = /(?:[-‐'’]|\\?_)[\p{L}\p{N}]|(?<=\d)[.,]\d| [*_`"'“‘]{1,4}[\p{L}\p{N}]| ?~/uy;
const ENDING = / ?(?:$|[\n\p{P}\p{S}])/uy;
const OR = new RegExp(`${WRAPPING}(?:, ?)?(?:(?<!<)/|OR(?!${WORD})|或者?|还是)`, "uy");
const LIST_GAP = new RegExp(`${WRAPPING}(?:[,|&、]|AND|VS\\.?)?${WRAPPING}`, "uy");
/** A remark on a value, such as `(if you own it)`. */
const ASIDE = /[ *_`"'\p{Pf}\p{Pe}]{0,6}\p{Ps}[^\p{Ps}\p{Pe}\n]{1,200}\p{Pe}/uy;
const AFTER_ASIDE = new RegExp(`${WRAPPING}(?:[,;] ?)?(?:([/|]|OR|或者?|还是)|[&、]|AND|VS\\.?)?${WRAPPING}`, "uy");
const BEFORE_ALTERNATIVE = /^[^\p{L}\p{N}]{0,12}$/u;

/** Finds the stop signal of `finish.signal` in an answer. The value comes back as the policy spells it. */
export function readSignal(text: string, format: SignalFormat): SignalReading {
  const answer = fold(text);
  const signals = findSignals(answer, format);
  const [first] = signals;
  if (!first) return { status: "absent" };
  if (signals.some(({ value }) => value !== first.value)) return { status: "conflicting" };
  if (format.at === "start" && /[\p{L}\p{N}]/u.test(answer.slice(0, first.index))) return { status: "misplaced" };
  return { status: "found", value: first.value };
}

/** Whether the text is the signal, with no other word. */
export function isOnlySignal(text: string, format: SignalFormat): boolean {
  const reading = readSignal(text, format);
  const letters = (written: string): string => fold(written).replace(/\P{L}/gu, "");
  return reading.status === "found" && letters(text) === letters(`${format.marker} ${reading.value}`);
}

function findSignals(answer: string, { marker, values }: SignalFormat): { value: string; index: number }[] {
  // Longest first, so that `A+` is not read as `A` and punctuation.
  const choices = values.toSorted((a, b) => b.length - a.length);
  const anyValue = `(?:${choices.map((value) => `(${phrase(value)})`).join("|")})(?!${WORD})`;
  const chosen = (match: RegExpExecArray): string | undefined => choices.find((_, i) => match[i + 1] !== undefined);
  const name = fold(marker).replace(/(?<=[^\s:]) ?:[\s*_]{0,8}$/, "");
  const boundary = new RegExp(`^${WORD}`, "u").test(name) ? `(?<!${WORD})` : "";
  const lead = `${boundary}${phrase(name)}${CLOSING}${GAP}(?:${SEPARATOR}${GAP})?(?<!\\n\\* )${OPENING}`;
  const nextValue = new RegExp(anyValue, "uy");

  const listsAnother = (value: string, end: number): boolean => {
    const next = matchAt(nextValue, answer, end + (matchAt(LIST_GAP, answer, end)?.[0].length ?? 0));
    if (!next || chosen(next) === value) return false;
    return endsValue(answer, endOf(next)) || matchAt(OR, answer, endOf(next)) !== null;
  };

  /** The `SELL` of `HOLD (if you own it) / SELL (if you trade it)`. */
  const valueAfterAside = (end: number): string | undefined => {
    const aside = matchAt(ASIDE, answer, end);
    const gap = aside && matchAt(AFTER_ASIDE, answer, endOf(aside));
    const next = gap && matchAt(nextValue, answer, endOf(gap));
    return next && (gap[1] !== undefined || endsValue(answer, endOf(next))) ? chosen(next) : undefined;
  };

  const signals: { value: string; index: number }[] = [];
  let afterOr: number | undefined;
  for (const match of answer.matchAll(new RegExp(lead + anyValue, "gu"))) {
    // The second half of `MARKER: YES or MARKER: NO` is an echo like the first.
    const isAlternative = afterOr !== undefined && BEFORE_ALTERNATIVE.test(answer.slice(afterOr, match.index));
    const end = endOf(match);
    const or = matchAt(OR, answer, end);
    afterOr = or ? endOf(or) : undefined;
    const value = chosen(match);
    if (value === undefined || or || isAlternative || !endsValue(answer, end) || listsAnother(value, end)) continue;
    signals.push({ value, index: match.index });
    const second = valueAfterAside(end);
    if (second !== undefined) signals.push({ value: second, index: match.index });
  }
  return signals;
}

function endsValue(answer: string, end: number): boolean {
  return matchAt(ENDING, answer, end) !== null && matchAt(RUNS_ON, answer, end) === null;
}

function fold(text: string): string {
  return plainText(text).toUpperCase().trim();
}

/** A pattern for these words, with any spacing or emphasis between them. */
function phrase(text: string): string {
  const folded = fold(text);
  const words = folded.split(/[\s*_`]+/).filter(Boolean);
  // In a value such as `A*`, the star is no emphasis.
  const literal = words.length === 0 || /^[^*]+\*$/.test(folded);
  return (literal ? [folded] : words).map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join(WORD_GAP);
}

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function endOf(match: RegExpExecArray): number {
  return match.index + match[0].length;
}
