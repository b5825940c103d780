import { z } from "zod";
import { suggest } from "../documents/nearest.ts";
import { Lack } from "../expressions/names.ts";
import { REJECTED, wasRejected } from "./approve.ts";
import type { Call, MemoryView, Objection } from "./call.ts";
import type { Demands } from "./demands.ts";
import { type Fact, keyOf } from "./facts/fact.ts";
import { Rule, type RuleBuilder, type RuleHead } from "./rule.ts";
import { argumentNames } from "./schemas.ts";
import { keepUserText, userSaid } from "./user-text.ts";
import { anyOf, listed, listedInFull } from "./words.ts";

const USER = "user";
const MAX_VALUE_LENGTH = 120;

const schema = z
  .strictObject({
    args: argumentNames.describe("The arguments whose values must have come from somewhere."),
    from: argumentNames.describe("`user`, or facts, whose keys or single values count."),
    else: z.enum(["refuse", "ask"]).default("refuse").describe("`ask` asks a person about any other value."),
  })
  .describe("Each value of these arguments must come from the user or from a fact.");

export class OriginRule extends Rule {
  static readonly schema = schema;
  readonly kind = "origin";
  override readonly demands: Demands;
  private readonly names: readonly string[];
  private readonly fromUser: boolean;
  private readonly sources: readonly Fact[];

  constructor(head: RuleHead, written: z.output<typeof schema>, builder: RuleBuilder) {
    super(head);
    this.names = written.args;
    // Such a name would be absent from every call, and so pass.
    const path = written.args.find((name) => /[.[]/.test(name));
    if (path) builder.report(["args"], `"${path}" is a path, and \`origin\` reads only top-level arguments.`);
    this.fromUser = written.from.includes(USER);
    this.sources = written.from.flatMap((name, index) => sourceNamed(name, builder, ["from", index]) ?? []);
    this.demands = written.else === "ask" ? { approval: true } : {};
    if (written.else === "ask") this.needs.push("approval");
    if (this.fromUser) {
      this.needs.push("messages");
      this.hear = keepUserText;
    }
    this.mentions.push(
      { path: ["args"], argumentNames: this.names, of: this.tools },
      {
        path: ["from"],
        facts: this.sources.map(({ name }) => name),
        wholeFacts: this.sources.flatMap(({ name, definition }) => (definition.form === "table" ? [] : name)),
      },
    );
  }

  sentence(): string {
    const otherwise = this.demands.approval
      ? "A person is asked about any other value."
      : "Never make one up, or take one from anywhere else.";
    return `In ${anyOf(this.tools)}, each value of ${listedInFull(this.names, "and")} must come from ${this.origins()}. ${otherwise}`;
  }

  override judge(call: Call, view: MemoryView): Objection | undefined {
    const strays = this.names.flatMap((name) => {
      const given = Object.hasOwn(call.args, name) ? (call.args[name] ?? []) : [];
      const unknown = [given].flat().filter((value) => !this.isKnown(value, call, view));
      const shown = unknown.map((value) => JSON.stringify(value).slice(0, MAX_VALUE_LENGTH));
      return unknown.length > 0 ? `${name} ${listed(shown, "and")}` : [];
    });
    if (strays.length === 0) return undefined;
    const reason = `The value of ${listed(strays, "and")} did not come from ${this.origins()}.`;
    if (this.demands.approval) return wasRejected(call, view) ? REJECTED : { reason, asks: true, question: reason };
    const lookups = this.sources.flatMap(({ lookups }) => (lookups ? anyOf(lookups) : []));
    const ways = [
      ...(this.fromUser ? ["ask the user for it"] : []),
      ...lookups.map((tool) => `look it up with ${tool}`),
    ];
    return ways.length > 0
      ? { reason: `${reason} Do not guess: ${listedInFull([...new Set(ways)], "or")}.` }
      : { reason, remedy: "change-arguments" };
  }

  private origins(): string {
    const facts = this.sources.map((fact) => (fact.lookups ? `a result of ${anyOf(fact.lookups)}` : fact.describe()));
    return listedInFull([...new Set([...(this.fromUser ? ["the user's own words"] : []), ...facts])], "or");
  }

  private isKnown(value: unknown, { facts }: Call, { memory }: MemoryView): boolean {
    const text = keyOf([value])?.text;
    if (!text) return false;
    if (this.fromUser && userSaid(text, memory)) return true;
    return this.sources.some(({ name, definition: { form } }) => {
      const found = facts?.read(name, text, false);
      if (found === undefined || found instanceof Lack) return false;
      return form === "table" || [found].flat().some((item) => keyOf([item])?.text === text);
    });
  }
}

function sourceNamed(name: string, builder: RuleBuilder, path: readonly (string | number)[]): Fact | undefined {
  const fact = builder.facts.get(name);
  const { form, isSecret, keyLength = 1 } = fact?.definition ?? {};
  const problem = (): string | undefined => {
    if (name === USER) return fact && '"user" means the user\'s words here. Give the fact another name.';
    if (!fact)
      return builder.names.get(name)?.form === "let" || !builder.names.get(name)
        ? `There is no fact "${name}". ${suggest(name, [USER, ...builder.facts.keys()])}`
        : undefined;
    if (fact.hear) return `"${name}" is true or false, and holds no values. For the user's words, write \`user\`.`;
    if (isSecret && form === "table")
      return `A loaded table has no keys to compare with. Write a rule such as \`allow: ${name}[args.id]\`.`;
    return keyLength > 1 ? `The key of "${name}" has several parts, and a value is one.` : undefined;
  };
  const message = problem();
  if (message) builder.report(path, message);
  return message ? undefined : fact;
}
