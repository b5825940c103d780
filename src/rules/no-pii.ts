import { z } from "zod";
import type { Call, Objection } from "./call.ts";
import { findPii, PII_KINDS, type PiiKind } from "./find-pii.ts";
import { Rule, type RuleHead } from "./rule.ts";
import { anyOf, listed } from "./words.ts";

const schema = z
  .union([z.literal(true), z.array(z.enum(PII_KINDS)).min(1)])
  .describe("No personal data in the arguments.");

const WORDS: Record<PiiKind, string> = {
  email: "an email address",
  phone: "a phone number",
  card: "a card number",
  ssn: "a social security number (SSN)",
  iban: "an IBAN",
};

export class NoPiiRule extends Rule {
  static readonly schema = schema;
  readonly kind = "noPii";
  override readsHistory = false;
  override readsContent = true;
  private readonly spec: readonly PiiKind[];

  constructor(head: RuleHead, written: z.output<typeof schema>) {
    super(head);
    this.spec = written === true ? PII_KINDS : written;
    this.conceals = this.spec;
  }

  sentence(): string {
    return `Never put ${listed(
      this.spec.map((kind) => WORDS[kind]),
      "or",
    )} in the arguments of ${anyOf(this.tools)}.`;
  }

  override judge({ args }: Call): Objection | undefined {
    const found = findPii(args, this.spec).map(({ argument, kind }) => `${argument} holds ${WORDS[kind]}`);
    if (found.length === 0) return undefined;
    return { reason: `Leave personal data out: ${listed(found, "and")}.`, remedy: "change-arguments" };
  }
}
