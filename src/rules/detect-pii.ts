import { plainText } from "../plain-text.ts";

export const PII_KINDS = ["email", "phone", "card", "ssn", "iban"] as const;

export type PiiKind = (typeof PII_KINDS)[number];

interface Span {
  readonly start: number;
  readonly end: number;
}

export interface PiiMatch extends Span {
  readonly kind: PiiKind;
}

// Every repetition in this file is bounded, so a scan is linear in the text.

const EMAIL = /(?<=[\p{L}\p{N}_+"'-])@(?=((?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,63}))/gu;
const LOCAL_PART = /(?<=([\p{L}\p{M}\p{N}_+"'.%-]{1,64}))/uy;
/** A package at a version, an image for dense screens, a git remote. */
const NOT_EMAIL = /(?<=@)(?:v?\d{1,9}\.\d{1,9}\.\d|\dx\.(?:png|jpe?g|webp|gif|svg|avif)\b)|(?<=(?<![\w.+-])git@)/iy;

function* emails(text: string): Generator<Span> {
  for (const { index, 1: domain = "" } of text.matchAll(EMAIL)) {
    NOT_EMAIL.lastIndex = index + 1;
    LOCAL_PART.lastIndex = index;
    if (NOT_EMAIL.test(text)) continue;
    yield { start: index - (LOCAL_PART.exec(text)?.[1]?.length ?? 0), end: index + 1 + domain.length };
  }
}

const INTERNATIONAL_PHONE = /(?<![A-Za-z\d])\+ ?\(?[1-9](?:(?:\)?[ ./-]?\(?| - )\d){8,14}(?!\d)/g;
/** Signed amounts and coordinates, and North American numbers with too few digits. */
const NOT_INTERNATIONAL = /^\+ ?(?:[\d ]{1,30}\.\d{1,8}$|\(?1(?:\D{0,3}\d){0,9}$|\d{4}-\d\d-\d\d(?!\d))/;
const NATIONAL_PHONES: readonly RegExp[] = [
  // 202-555-0143, 1.202.555.0143
  /(?<!\d|\w-|\d\.)(?:1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}(?![.-]?\d)/g,
  // (202) 555-0143, (11) 91234-5678
  /\(\d{2,3}\)[ -]?\d{3,5}[ .-]?\d{4}(?![.-]?\d)/g,
  // 138 0013 8000
  /(?<!\d ?|\w-|\d\.)1[3-9]\d[ -]\d{4}[ -]\d{4}(?![ .-]?\d)/g,
  // 020 7946 0958, 07700 900123, 030/1234567, but not the digits after an IBAN's bank code
  /(?<!\d[ ./:]?|\w-|[A-Z]{2}\d\d [A-Z]{4} )0[1-9]\d{0,3}\)?[ /-]\d{3,4}[ -]?\d{3,4}(?![.-]?\d)/g,
  // 01 23 45 67 89, 044 668 18 00
  /(?<!\d[ ./:]?|\w-)0[1-9]\d{0,2}([ .-])\d{2,3}(?:\1\d\d){2,3}(?![ .:-]?\d)/g,
];

function* phones(text: string): Generator<Span> {
  yield* spans(text, INTERNATIONAL_PHONE, (number) => !NOT_INTERNATIONAL.test(number));
  for (const shape of NATIONAL_PHONES) yield* spans(text, shape, (number) => digitsOf(number).length >= 10);
}

/** Each shape looks ahead, so that a card is found among other numbers, such as its expiry date. */
const CARD_SHAPES: readonly RegExp[] = [
  /(?<!\d\.?)(?=(\d{13,19})(?!\d|\.0{0,9}[1-9]))/g,
  /(?<!\d)(?=(\d{4}(?:(?:\s?[.-]\s?|\s)\d{4}){3})(?!\d))/g,
  /(?<!\d)(?=(\d{4}[\s.-]\d{6}[\s.-]\d{4,5})(?!\d))/g,
  // Any other grouping, down to one digit at a time, when nothing else is in the run.
  /(?<!\d[ .-]?)(?=(\d(?:[ -]?\d){12,18})(?![ .-]?\d))/g,
];
/** One number in ten passes the checksum by chance, so the network's prefix and length must fit too. */
const CARD_NETWORKS: readonly RegExp[] = [
  /^4(?:\d{12}|\d{15}|\d{18})$/, // Visa
  /^(?:5\d|2[2-7])\d{14}$/, // Mastercard, Maestro, Mir
  /^3[47]\d{13}$/, // American Express
  /^3[0689](?:\d{12}|\d{14})$/, // Diners Club
  /^(?:35|6\d|8[12])(?:\d{14}|\d{17})$/, // JCB, Discover, UnionPay, RuPay
];

function* cards(text: string): Generator<Span> {
  for (const shape of CARD_SHAPES) yield* spans(text, shape, (number) => isCard(digitsOf(number)));
}

function isCard(digits: string): boolean {
  return CARD_NETWORKS.some((network) => network.test(digits)) && passesLuhn(digits);
}

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const value = Number(digits[digits.length - 1 - place]) * (place % 2 === 0 ? 1 : 2);
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 === 0;
}

const SSN = /(?<!\d-?)(?!000|666)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?!-?\d)/g;

const IBAN_COUNTRIES_BY_LENGTH: Readonly<Record<number, string>> = {
  15: "NO",
  16: "BE",
  18: "DK FI FK FO GL NL SD",
  19: "MK SI",
  20: "AT BA EE KZ LT LU MN XK",
  21: "CH HR LI LV",
  22: "BG BH CR DE GB GE IE ME RS VA",
  23: "AE GI IL IQ OM SO TL",
  24: "AD CZ ES MD PK RO SA SE SK TN VG",
  25: "LY PT ST",
  26: "IS TR",
  27: "BI DJ FR GR IT MC MR SM",
  28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
  29: "BR EG PS QA UA",
  30: "JO KW MU YE",
  31: "MT SC",
  32: "LC",
  33: "RU",
};
const IBAN_SHAPES = Object.entries(IBAN_COUNTRIES_BY_LENGTH).map(
  ([length, countries]) => `(?:${countries.replaceAll(" ", "|")}) ?\\d\\d(?:[\\s-]?[A-Z\\d]){${Number(length) - 4}}`,
);
const IBAN = new RegExp(`(?=[A-Z]{2} ?\\d\\d)(?=(${IBAN_SHAPES.join("|")})(?![A-Z\\d]))`, "gi");

function passesIbanCheck(written: string): boolean {
  const iban = written.replace(/[\s-]/g, "");
  let remainder = 0;
  for (const character of iban.slice(4) + iban.slice(0, 4)) {
    const value = Number.parseInt(character, 36);
    remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
  }
  return remainder === 1;
}

const DETECTORS: Readonly<Record<PiiKind, (text: string) => Iterable<Span>>> = {
  email: emails,
  phone: phones,
  card: cards,
  ssn: (text) => spans(text, SSN, () => true),
  iban: (text) => spans(text, IBAN, passesIbanCheck),
};

/** Which of `kinds` the text holds, in any of its readings. */
export function detectPii(text: string, kinds: readonly PiiKind[]): PiiKind[] {
  const readings = readingsOf(text).filter((reading) => /[\d@]/.test(reading));
  return PII_KINDS.filter(
    (kind) => kinds.includes(kind) && readings.some((reading) => !matchesOf(reading, kind).next().done),
  );
}

/** Every match in the text as it stands. They may overlap. */
export function locatePii(text: string, kinds: readonly PiiKind[]): PiiMatch[] {
  return kinds.flatMap((kind) => [...matchesOf(text, kind)]);
}

/** The text as a reader sees it, and with the escapes of a URL undone. */
export function readingsOf(text: string): string[] {
  const plain = plainText(text);
  const decoded = plain.replace(/%([2-7][\dA-F])/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return decoded === plain ? [plain] : [plain, decoded];
}

function* matchesOf(text: string, kind: PiiKind): Generator<PiiMatch> {
  for (const span of DETECTORS[kind](text.replace(/[\u2010-\u2015\u2212]/g, "-"))) {
    if (kind === "email" || !isInIdentifier(text, span)) yield { kind, ...span };
  }
}

const IDENTIFIER_BEFORE = /(?<=(\\?[\w-]{0,32}))/y;
const IDENTIFIER_AFTER = /[\w-]{0,32}/y;
/** What may touch a value without making it an identifier: its label, an escaped line break, an extension or an expiry. */
const LABEL =
  /^(?:\\[nrt])?[_-]*$|(?:card|visa|amex|iban|ssn|phone|mobile|(?:^|[_-])(?:cc|pan|tel|fax|account))[_-]?(?:no|nr|num|number)?[_-]?$/i;
const SUFFIX = /^[_-]*$|^-?(?:x|ext|exp|cv[vc])\d{0,5}$|^-\d{2,4}$/i;

/** Some UUIDs, hashes and keys hold a run of digits that passes for a card or a phone number. */
function isInIdentifier(text: string, { start, end }: Span): boolean {
  IDENTIFIER_BEFORE.lastIndex = start;
  IDENTIFIER_AFTER.lastIndex = end;
  const written = text.slice(start, end);
  const before = /^\w/.test(written) ? (IDENTIFIER_BEFORE.exec(text)?.[1] ?? "") : "";
  const after = IDENTIFIER_AFTER.exec(text)?.[0] ?? "";
  // No identifier holds a space, so here a word has only lost the space beside it.
  if (/\s/.test(written) && !/\d/.test(before + after)) return false;
  return !(before === "\\" || LABEL.test(before)) || !SUFFIX.test(after);
}

/** A pattern that only looks ahead gives its text as the first group. */
function* spans(text: string, pattern: RegExp, accept: (written: string) => boolean): Generator<Span> {
  for (const match of text.matchAll(pattern)) {
    const written = match[0] || (match[1] ?? "");
    if (accept(written)) yield { start: match.index, end: match.index + written.length };
  }
}

function digitsOf(text: string): string {
  return text.replace(/\D/g, "");
}
