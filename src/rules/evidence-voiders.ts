import type { Call, MemoryView } from "./call.ts";
import type { Evidence, EvidenceTerms } from "./evidence-terms.ts";
import { type Marked, Marks } from "./marks.ts";
import type { Rule } from "./rule.ts";
import type { Prohibition } from "./watchers.ts";

/** The calls that void a table's evidence from their admission: `until`, `consume`, and other writes of a key. */
export class EvidenceVoiders {
  readonly prohibitions: Prohibition<Marked>[] = [];
  private readonly writes: Marks | undefined;
  private readonly voids: Marks | undefined;
  private readonly uses: Marks | undefined;

  /** `forget` is told of the keys whose evidence is void for good. */
  constructor(
    id: string,
    terms: EvidenceTerms,
    consumer: Rule | undefined,
    forget: (keys: Marked, view: MemoryView) => void,
  ) {
    const marksOf = (name: string): Marks => new Marks(`${name}.${id}`, terms.scope, terms.isKeyed);
    if (terms.mustBeSettled) {
      const writes = marksOf("writes");
      this.writes = writes;
      this.prohibitions.push({
        id: `writes.${id}`,
        tools: terms.tool,
        admit: (call, view) =>
          mark(writes, terms.writtenKeys ? terms.writtenKeys(call) : terms.expectedKeys(call), call, view),
        settle: (expected, { call, outcome, prior }, view) => {
          const told = outcome === "succeeded" && prior && terms.keysVary ? terms.read(call, prior).keys : [];
          if (told.length > 0 && (told.length > 1 || expected?.length !== 1 || told[0] !== expected[0]))
            writes.remove(expected, call, view);
          writes.settle(told.length > 0 ? told : expected, call, outcome, view);
        },
      });
    }
    if (terms.until) {
      const voids = marksOf("voids");
      this.voids = voids;
      this.prohibitions.push({
        id: `voids.${id}`,
        tools: terms.until,
        admit: (call, view) => mark(voids, terms.ownKeys(call), call, view),
        settle: (keys, { call, outcome }, view) => {
          voids.settle(keys, call, outcome, view);
          if (outcome === "succeeded") forget(keys, view);
        },
      });
    }
    if (consumer) {
      const uses = marksOf("uses");
      this.uses = uses;
      this.prohibitions.push({
        id: `uses.${id}`,
        tools: consumer.tools,
        coveredBy: consumer,
        admit: (call, view) => mark(uses, terms.ownKeys(call) ?? [], call, view),
        settle: (keys, { call, outcome }, view) => {
          const isUsed = outcome === "failed" || outcome === "succeeded";
          uses.settle(keys, call, isUsed ? "succeeded" : outcome, view);
          if (isUsed) forget(keys, view);
        },
      });
    }
  }

  /** Whether `until` or `consume` has struck the key, in that step or later. */
  isSpent(key: string, step: number, view: MemoryView): boolean {
    return strikes(this.voids, key, step, view) || strikes(this.uses, key, step, view);
  }

  isVoid(key: string, { step, serial }: Evidence, view: MemoryView): boolean {
    return this.isSpent(key, step, view) || strikes(this.writes, key, step, view, serial);
  }
}

function strikes(marks: Marks | undefined, key: string, step: number, view: MemoryView, except?: number): boolean {
  return marks !== undefined && (marks.since(key, step, view, except) || marks.everyKeySince(step, view));
}

function mark(marks: Marks, keys: Marked, call: Call, view: MemoryView): Marked {
  marks.add(keys, call, view);
  return keys;
}
