import { Fault } from "../../expressions/expression.ts";
import type { ToolSet } from "../../expressions/tool-set.ts";
import type { Call } from "../call.ts";
import type { EvidenceTerms, Reading } from "../evidence-terms.ts";
import { KeptPaths } from "../kept-paths.ts";
import type { Marked } from "../marks.ts";
import type { Scope } from "../memory.ts";
import type { FinishedCall } from "../prior.ts";
import type { Entries, ToolSource } from "./tool-source.ts";

export interface ToolFactSpec {
  readonly sources: readonly ToolSource[];
  /** The tools of all the sources. */
  readonly tool: ToolSet;
  readonly scope: Scope;
  readonly until: ToolSet | undefined;
  readonly maxAge: number | undefined;
}

/** What a fact with `from` takes as evidence. */
export class ToolTerms implements EvidenceTerms {
  readonly tool: ToolSet;
  readonly scope: Scope;
  readonly until: ToolSet | undefined;
  readonly maxAge: number | undefined;
  readonly earlierTurn = false;
  readonly mustBeSettled = true;
  readonly isKeyed: boolean;
  readonly keysVary: boolean;
  readonly kept: KeptPaths = new KeptPaths();
  private readonly name: string;
  private readonly sources: readonly ToolSource[];
  /** An output is read when its call is settled, granted and revised. */
  private readonly readings = new WeakMap<FinishedCall, Entries>();

  constructor(name: string, { sources, tool, scope, until, maxAge }: ToolFactSpec) {
    this.name = name;
    this.sources = sources;
    this.tool = tool;
    this.scope = scope;
    this.until = until;
    this.maxAge = maxAge;
    this.isKeyed = sources.some(({ spec }) => spec.key !== undefined);
    this.keysVary = this.isKeyed;
  }

  /** The first source is the lookup, and so is one that lists. The others are usually writes. */
  isLookup(call: Call): boolean {
    const source = this.sourceOf(call);
    return source !== undefined && (source === this.sources[0] || source.spec.each !== undefined);
  }

  ownKeys(call: Call): Marked {
    return (this.sources[0] as ToolSource).keysFromArgs(call);
  }

  expectedKeys(call: Call): readonly string[] {
    return this.sourceOf(call)?.keysFromArgs(call) ?? [];
  }

  /** A write whose arguments tell no key may be about any. */
  writtenKeys(call: Call): Marked {
    const source = this.sourceOf(call);
    if (!source || this.isLookup(call)) return this.expectedKeys(call);
    return source.keysFromArgs(call) ?? this.ownKeys(call);
  }

  read(call: Call, prior: FinishedCall): Reading {
    const { values, error } = this.entriesOf(call, prior);
    return {
      keys: [...values.keys()],
      keptFor: (key) => {
        const value = values.get(key);
        return value === undefined ? undefined : { text: this.kept.textOf(value) };
      },
      error,
    };
  }

  entriesOf(call: Call, prior: FinishedCall): Entries {
    let entries = this.readings.get(prior);
    if (!entries) {
      const source = this.sourceOf(call);
      const matches = source?.matches(call);
      const { values = new Map(), error = undefined } =
        matches instanceof Fault ? { error: matches.message } : (source?.entriesOf(call, prior) ?? {});
      entries = { values, error: error && `${this.name}: ${error}` };
      this.readings.set(prior, entries);
    }
    return entries;
  }

  private sourceOf(call: Call): ToolSource | undefined {
    return this.sources.find((source) => source.matches(call) !== false);
  }
}
