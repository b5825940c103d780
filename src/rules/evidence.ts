import { digest } from "../digest.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import { type Call, type EndedCall, fingerprint, type MemoryView } from "./call.ts";
import { isDiscarded } from "./discarded.ts";
import { EvidenceIndex, type Listed, type Miss } from "./evidence-index.ts";
import type { Evidence, EvidenceTerms, Reader } from "./evidence-terms.ts";
import { EvidenceVoiders } from "./evidence-voiders.ts";
import type { Marked } from "./marks.ts";
import { type Memory, type Table, table } from "./memory.ts";
import type { Rule } from "./rule.ts";
import { isWatchedSince } from "./watched.ts";
import type { Permission, Prohibition } from "./watchers.ts";

/** A plan looks at this many keys. Past them it offers the tool, and the gate decides. */
const MAX_SEARCHED = 32;

/** Keeps evidence and what voids it, for a fact or once for all `after` rules with the same terms. */
export class EvidenceTable<Terms extends EvidenceTerms = EvidenceTerms> implements Permission {
  readonly tools: ToolSet;
  readonly terms: Terms;
  readonly prohibitions: readonly Prohibition<Marked>[];
  readonly watchId: string;
  private readonly evidence: Table<Evidence>;
  private readonly index: EvidenceIndex;
  private readonly voiders: EvidenceVoiders;
  private readers = "";

  /** Each call that `consumer` covers uses up the evidence. */
  constructor(id: string, terms: Terms, consumer?: Rule) {
    this.terms = terms;
    this.tools = terms.tool;
    this.watchId = consumer
      ? digest(JSON.stringify([id, consumer.tools.terms(), consumer.when?.fingerprint])).slice(0, 12)
      : id;
    this.evidence = table(`evidence.${id}`, "permits", terms.scope);
    this.index = new EvidenceIndex(`latest.${id}`, terms.scope);
    this.voiders = new EvidenceVoiders(id, terms, consumer, (keys, view) => this.forget(keys, view));
    this.prohibitions = this.voiders.prohibitions;
  }

  addReader([, trimmed]: Reader): void {
    this.readers += trimmed;
  }

  /** The evidence for a key, unless it is missing or void. */
  find(key: string, reader: Reader, now: number, view: MemoryView): Evidence | undefined {
    const evidence = view.memory.get(this.evidence, key);
    if (!evidence || !this.counts(evidence, reader, now, view)) return undefined;
    return this.voiders.isVoid(key, evidence, view) ? undefined : evidence;
  }

  /** Whether a key that lacks evidence may have had some. */
  wasVoided(key: string, view: MemoryView): boolean {
    return view.memory.get(this.evidence, key) !== undefined || this.voiders.isSpent(key, 0, view);
  }

  /** The last lookup that should have given evidence for a key, and did not. */
  missOf(key: string, { memory }: MemoryView): Miss | undefined {
    return this.index.read(memory).misses?.findLast(({ keys }) => keys.length === 0 || keys.includes(key));
  }

  hasAny(reader: Reader, now: number, view: MemoryView): boolean {
    if (!this.terms.isKeyed) return this.find("", reader, now, view) !== undefined;
    const { keys = [], for: readers, step = 0, at = 0 } = this.index.read(view.memory);
    if (keys.length > MAX_SEARCHED) {
      const newest = view.memory.get(this.evidence, (keys.at(-1) as Listed)[0]);
      if (!newest || isDiscarded(view.memory, newest.step) || this.counts(newest, reader, now, view)) return true;
    } else if (keys.findLast(([key]) => this.find(key, reader, now, view))) return true;
    return readers !== undefined && this.counts({ for: readers, step, at }, reader, now, view);
  }

  grant({ call, prior, finishedAt }: EndedCall, view: MemoryView): void {
    if (!prior) return;
    const { isKeyed, earlierTurn } = this.terms;
    const { memory } = view;
    const reading = this.terms.read(call, prior);
    const by = this.nameOf(call);
    const isOverruled = this.laterWords(call, by, view);
    const output = earlierTurn ? digest(prior.text + (prior.structured ?? "")) : undefined;
    const added: Listed[] = [];
    for (const key of reading.keys) {
      const [kept, last] = [reading.keptFor(key, view.isUnsaved), memory.get(this.evidence, key)];
      if (!kept || (last && last.step > call.step) || isOverruled?.(key)) continue;
      const goesOn =
        last?.waiting &&
        last.waiting[1] === output &&
        this.stands(last.step, memory) &&
        !this.voiders.isSpent(key, last.step, view);
      memory.set(this.evidence, key, {
        for: this.readers,
        step: call.step,
        serial: call.serial,
        at: finishedAt,
        tool: call.tool,
        by: isKeyed ? undefined : by,
        args: kept.args,
        text: kept.text,
        structured: kept.structured,
        whole: kept.whole,
        waiting: output === undefined ? undefined : goesOn ? last.waiting : [memory.turn, output],
      });
      added.push(by === undefined ? [key, call.step] : [key, call.step, by]);
    }
    if (!isKeyed || added.length === 0) return;
    // Expired evidence still tells `earlierTurn` since when the user has known it.
    const isExpired = (key: string): boolean =>
      this.terms.maxAge !== undefined && !earlierTurn && this.isOld(memory.get(this.evidence, key)?.at, finishedAt);
    for (const key of this.index.add(memory, added, isExpired)) memory.set(this.evidence, key, undefined);
  }

  /** A lookup's latest word stands: it voids what its tool gave in earlier steps, for the same arguments or key. */
  revise(ended: EndedCall, view: MemoryView): void {
    const { call, outcome, error, prior } = ended;
    const { terms, index } = this;
    const { memory } = view;
    const reading = prior && this.isEvidence(ended) ? terms.read(call, prior) : undefined;
    const isLookup = terms.isLookup(call);
    if (!isLookup && !reading) return;
    const by = this.nameOf(call);
    const keys = reading?.keys.length ? reading.keys : terms.expectedKeys(call);
    const isOutdated = (key: string): boolean => {
      const last = memory.get(this.evidence, key);
      return last !== undefined && last.step < call.step && last.tool === call.tool && (last.by ?? by) === by;
    };
    const { keys: listed, misses } = index.read(memory);
    const voided = isLookup ? keys.filter(isOutdated) : [];
    if (isLookup && listed && terms.isKeyed && by !== undefined)
      for (const [key, , its] of listed) if (its === by && isOutdated(key)) voided.push(key);
    if (voided.length > 0) this.forget(voided, view);

    const kept = reading?.keys.filter((key) => reading.keptFor(key, true)) ?? [];
    const gaveAll = reading && reading.error === undefined && voided.length === 0 && kept.length === keys.length;
    if (gaveAll && !misses?.length) return;
    const given = new Set(kept);
    const missed = [...new Set([...keys, ...voided])].filter((key) => !given.has(key));
    const isMiss = reading?.error !== undefined || (isLookup && (missed.length > 0 || !reading));
    const why =
      outcome === "succeeded" ? "lost" : error === "apparent" ? error : outcome === "failed" ? outcome : "unknown";
    index.updateMisses(
      memory,
      (miss) =>
        miss.step < call.step &&
        ((by !== undefined && miss.by === by) || (miss.keys.length > 0 && miss.keys.every((key) => given.has(key)))),
      isMiss
        ? { step: call.step, tool: call.tool, by, keys: missed, why: reading ? "omitted" : why, error: reading?.error }
        : undefined,
    );
  }

  faultOf(ended: EndedCall): string | undefined {
    return ended.prior && this.isEvidence(ended) ? this.terms.read(ended.call, ended.prior).error : undefined;
  }

  takesFailureOf(call: Call): boolean {
    return this.terms.takesFailureOf?.(call) ?? false;
  }

  private isEvidence({ call, outcome }: EndedCall): boolean {
    return outcome === "succeeded"
      ? this.tools.covers(call) === true
      : outcome === "failed" && this.takesFailureOf(call);
  }

  /** Where steps overlap, a lookup may end after a later one. Tells the keys on which that one has had the last word. */
  private laterWords(call: Call, by: string | undefined, view: MemoryView): ((key: string) => boolean) | undefined {
    if (call.step >= view.memory.clock) return undefined;
    const { keys = [], misses = [], floor = 0 } = this.index.read(view.memory);
    const later = misses.filter(({ step, tool }) => step > call.step && tool === call.tool);
    const isRepeated =
      by !== undefined &&
      (later.some((miss) => miss.by === by) || keys.some((entry) => entry[1] > call.step && entry[2] === by));
    return (key) =>
      call.step < floor || isRepeated || (this.terms.isKeyed && later.some((miss) => miss.keys.includes(key)));
  }

  /** Equal for equal calls. Not needed where the key tells as much. */
  private nameOf(call: Call): string | undefined {
    if (this.terms.isKeyed && !this.terms.keysVary) return undefined;
    // Red tests must void green ones, though the model describes each run in other words.
    return (this.terms.isKeyed ? undefined : this.tools.nameFor(call)) ?? fingerprint(call);
  }

  private forget(keys: Marked, { memory }: MemoryView): void {
    const gone = keys ?? this.index.read(memory).keys?.map(([key]) => key) ?? [""];
    for (const key of gone) memory.set(this.evidence, key, undefined);
    if (this.terms.isKeyed) this.index.remove(memory, gone);
  }

  private counts(
    evidence: Pick<Evidence, "for" | "step" | "at">,
    [whole, trimmed]: Reader,
    now: number,
    { memory }: MemoryView,
  ): boolean {
    return (
      (evidence.for === this.readers || evidence.for.includes(trimmed) || evidence.for.includes(whole)) &&
      !this.isOld(evidence.at, now) &&
      this.stands(evidence.step, memory)
    );
  }

  private stands(step: number, memory: Memory): boolean {
    return isWatchedSince(memory, this.watchId, step) && !isDiscarded(memory, step);
  }

  private isOld(at: number | undefined, now: number): boolean {
    const { maxAge } = this.terms;
    return maxAge !== undefined && !(now - (at ?? Number.NaN) <= maxAge);
  }
}
