import { type Key, NO_KEY } from "../../expressions/keys.ts";
import { type FactSource, Lack } from "../../expressions/names.ts";
import type { Call, FactRead, MemoryView, Objection } from "../call.ts";
import type { Writer } from "./entries-in-use.ts";
import { type Fact, keyOf, UNKNOWN } from "./fact.ts";

/** A refusal lists this many of the entries that its rule read. */
const MAX_LISTED = 20;

export type Facts = ReadonlyMap<string, Fact>;

/** The facts as they stand for one call or answer. It notes what each rule reads, to explain a refusal. */
export class FactReader implements FactSource {
  private readonly facts: Facts;
  private readonly view: MemoryView;
  private readonly now: number;
  private readonly writer: Writer | undefined;
  private reads: { readonly fact: Fact; readonly key: Key; readonly value: unknown }[] = [];

  constructor(facts: Facts, view: MemoryView, now: Date, writing?: Call) {
    this.writer = writing && { call: writing };
    this.facts = facts;
    this.view = view;
    this.now = now.getTime();
  }

  read(name: string, written: unknown, isKeySecret: boolean): unknown {
    const fact = this.facts.get(name) as Fact;
    const { form, keyLength } = fact.definition;
    const key = form === "table" ? keyOf(written) : NO_KEY;
    if (!key || (form === "table" && key.parts.length !== (keyLength ?? key.parts.length)))
      throw new Error(`the key of ${name} is missing, or is not a string, number or boolean`);
    const value = fact.find(key, this.now, this.view, this.writer);
    if (value === UNKNOWN) return new Lack(name, key.parts, isKeySecret);
    this.reads.push({ fact, key, value });
    return value;
  }

  /** Call it before each rule. */
  reset(rule?: string): void {
    if (this.writer) this.writer.rule = rule;
    if (this.reads.length > 0) this.reads = [];
  }

  /** An objection with what the facts say of it: what to look up, or what was read and what could change that. */
  explain(objection: Objection): Objection {
    const { lacks, ...rest } = objection;
    const explained = lacks ? this.ofLacks(lacks) : this.withRemedy(rest);
    const unique = new Map(this.reads.map((read) => [`${read.fact.name}/${read.key.text}`, read]));
    const facts = [...unique.values()].slice(0, MAX_LISTED).map(
      ({ fact, key: { parts }, value }): FactRead => ({
        fact: fact.name,
        ...(parts.length > 0 && { key: parts.length === 1 ? parts[0] : parts }),
        value,
      }),
    );
    return facts.length > 0 ? { ...explained, facts } : explained;
  }

  private ofLacks(lacks: readonly Lack[]): Objection {
    const objections = [...new Set(lacks.map(({ fact }) => fact))].map((name) =>
      (this.facts.get(name) as Fact).objection(
        lacks.filter(({ fact }) => fact === name),
        this.view,
      ),
    );
    const lookups = objections.filter(({ fix }) => fix?.length);
    // A lookup may settle the rule without the value that could not be loaded.
    const told = lookups.length > 0 ? lookups : objections;
    const error = objections.find((objection) => objection.error !== undefined)?.error;
    const remedy = told.find((objection) => objection.remedy)?.remedy;
    return {
      reason: [...new Set(told.map(({ reason }) => reason))].join(" "),
      fix: lookups.flatMap(({ fix = [] }) => fix),
      ...(remedy && { remedy }),
      ...(error !== undefined && { error }),
    };
  }

  private withRemedy(objection: Objection): Objection {
    if (objection.remedy !== "none" && objection.remedy !== "tell-user") return objection;
    const facts = [...new Set(this.reads.map(({ fact }) => fact))];
    if (facts.length === 0 || objection.error !== undefined) return objection;
    const sources = facts.filter((fact) => !fact.definition.isSecret).map((fact) => fact.describe());
    const reason =
      sources.length > 0 ? `${objection.reason} That rests on ${sources.join(", and on ")}.` : objection.reason;
    return { ...objection, reason, remedy: "tell-user" };
  }
}

/** What a plan or an answer knows, with the facts that its expressions may read. */
export function withFacts<Seen extends { readonly now: Date }>(
  seen: Seen,
  facts: Facts,
  view: MemoryView,
): Omit<Seen, "facts"> & { readonly facts?: FactReader } {
  return facts.size === 0 ? seen : { ...seen, facts: new FactReader(facts, view, seen.now) };
}

/** The same for a call. It names each field, since a spread took a third of a decision's time. */
export function callWithFacts(
  call: Omit<Call, "facts">,
  facts: Facts,
  view: MemoryView,
  mayChangeLoaded: boolean,
): Omit<Call, "facts"> & { readonly facts?: FactReader } {
  if (facts.size === 0) return call;
  const { tool, args, context, now, annotations, takes, step, serial } = call;
  const reader = new FactReader(facts, view, now, mayChangeLoaded ? call : undefined);
  return { tool, args, context, now, annotations, takes, step, serial, facts: reader };
}
