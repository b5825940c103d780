import { digest } from "../../digest.ts";
import { type Key, KeyReader } from "../../expressions/keys.ts";
import type { Definition, Lack } from "../../expressions/names.ts";
import type { Path } from "../../expressions/paths.ts";
import type { ToolSet } from "../../expressions/tool-set.ts";
import type { EndedCall, MemoryView, Objection } from "../call.ts";
import { isDiscarded } from "../discarded.ts";
import { doubtAbout } from "../doubted.ts";
import { EvidenceTable } from "../evidence.ts";
import { type Evidence, type Reader, readerOf } from "../evidence-terms.ts";
import { fixesFor } from "../fixes.ts";
import { nameOfPaths } from "../kept-paths.ts";
import { type Memory, type Table, table } from "../memory.ts";
import { afterMiss } from "../misses.ts";
import { anyOf, forKeys } from "../words.ts";
import { Fact, keyOf, UNKNOWN } from "./fact.ts";
import type { ToolSource } from "./tool-source.ts";
import { type ToolFactSpec, ToolTerms } from "./tool-terms.ts";

/** A fact with `from`. */
abstract class ToolFact extends Fact {
  override readonly lookups: ToolSet;
  override readonly lookupArgs: readonly string[] | undefined;
  override readonly supply: ToolFactSpec;
  protected readonly terms: ToolTerms;
  /** Values kept under other terms can't be trusted, so the terms name the tables. */
  protected readonly id: string;

  constructor(definition: Definition, spec: ToolFactSpec) {
    super(definition);
    const { sources, scope, until, maxAge } = spec;
    this.supply = spec;
    const first = sources[0] as ToolSource;
    this.lookups = first.spec.tools;
    this.lookupArgs = first.argumentNames;
    this.terms = new ToolTerms(this.name, spec);
    const terms = [this.name, sources.map((source) => source.terms()), scope, until?.terms(), maxAge];
    this.id = digest(JSON.stringify(terms)).slice(0, 12);
    if (scope === "turn") this.needs.push("turns");
    if (maxAge !== undefined) this.needs.push("clock");
  }
}

/** What the latest success for each key returned. */
export class LatestFact extends ToolFact {
  private readonly table: EvidenceTable<ToolTerms>;
  private reader: Reader = readerOf("");
  private readonly parsed = new WeakMap<Evidence, unknown>();

  constructor(definition: Definition, spec: ToolFactSpec) {
    super(definition, spec);
    this.table = new EvidenceTable(this.id, this.terms);
    this.permissions.push(this.table);
    this.prohibitions.push(...this.table.prohibitions);
  }

  describe(): string {
    return `the latest result of ${anyOf(this.lookups)}`;
  }

  override keep(paths: readonly Path[]): void {
    this.terms.kept.add(paths);
    this.reader = readerOf("", nameOfPaths(paths));
    this.table.addReader(this.reader);
  }

  find({ text }: Key, now: number, view: MemoryView): unknown {
    const evidence = this.table.find(text, this.reader, now, view);
    if (evidence?.text === undefined) return UNKNOWN;
    let value = this.parsed.get(evidence);
    if (value === undefined) {
      value = JSON.parse(evidence.text);
      this.parsed.set(evidence, value);
    }
    return value;
  }

  override objection(lacks: readonly Lack[], view: MemoryView): Objection {
    const unique = (some: readonly Lack[]): Key[] => [
      ...new Map(some.flatMap(({ key }) => keyOf(key) ?? []).map((key) => [key.text, key])).values(),
    ];
    const texts = this.terms.isKeyed ? unique(lacks).map(({ text }) => text) : [""];
    const keys = lacks.some(({ isKeySecret }) => isKeySecret) ? [] : unique(lacks);
    const source = this.supply.sources[0] as ToolSource;
    const which = keys.length > 0 ? forKeys(new KeyReader(source.spec.key, true), keys) : "";
    const stale = texts.some((text) => this.table.wasVoided(text, view));
    const lack = afterMiss(
      `It needs a ${stale ? "new " : ""}result from ${anyOf(this.lookups)}${which} first.`,
      texts.map((text) => this.table.missOf(text, view)).find(Boolean),
    );
    // A name may be a field of the result, and no argument.
    const takes = view.toolArgs?.get(this.lookups.list(view.tools)[0] ?? "");
    const names = this.lookupArgs?.every((name) => takes?.includes(name) ?? true) ? this.lookupArgs : undefined;
    return { ...lack, fix: fixesFor(this.lookups, names, keys, view) };
  }
}

/** What the first success returned. Nothing voids it. */
export class FirstFact extends ToolFact {
  /** Its JSON. A rewind does not let a second value take its place. */
  private readonly value: Table<string>;
  /** The step in which this branch saw a success, or what went wrong in reading one. */
  private readonly seen: Table<number | string>;

  constructor(definition: Definition, spec: ToolFactSpec) {
    super(definition, spec);
    this.needsEarlierTurns = spec.scope === "conversation";
    this.value = table(`first-value.${this.id}`, "prohibits", spec.scope);
    this.seen = table(`first-seen.${this.id}`, "permits", spec.scope);
    this.permissions.push({
      tools: spec.tool,
      grant: (ended, view) => this.grant(ended, view),
      faultOf: ({ call, outcome, prior }) =>
        outcome === "succeeded" && prior ? this.terms.entriesOf(call, prior).error : undefined,
    });
  }

  describe(): string {
    return `the first result of ${anyOf(this.lookups)}`;
  }

  find(_key: Key, _now: number, { memory }: MemoryView): unknown {
    const text = this.isSeen(memory) ? memory.get(this.value, "") : undefined;
    return text === undefined ? UNKNOWN : JSON.parse(text);
  }

  override objection(_lacks: readonly Lack[], view: MemoryView): Objection {
    const error = view.memory.get(this.seen, "");
    return {
      reason: `It needs a result from ${anyOf(this.lookups)} first.${doubtAbout(this.lookups, view)}`,
      fix: fixesFor(this.lookups, undefined, [], view),
      ...(typeof error === "string" && { error }),
    };
  }

  private isSeen(memory: Memory): boolean {
    const step = memory.get(this.seen, "");
    return typeof step === "number" && !isDiscarded(memory, step);
  }

  private grant({ call, prior }: EndedCall, { memory }: MemoryView): void {
    if (!prior || this.isSeen(memory)) return;
    const { values, error } = this.terms.entriesOf(call, prior);
    const value = values.get("");
    if (value === undefined && error === undefined) return;
    if (value !== undefined && memory.get(this.value, "") === undefined)
      memory.set(this.value, "", JSON.stringify(value));
    memory.set(this.seen, "", value === undefined ? error : call.step);
  }
}
