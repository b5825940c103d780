import { digest } from "../digest.ts";
import { Fault } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call, EndedCall, MemoryView } from "./call.ts";
import { type Marked, Marks } from "./marks.ts";
import { type Scope, type Table, table } from "./memory.ts";
import { FinishedCall } from "./prior.ts";
import type { Permission, Prohibition, Rule } from "./rule.ts";
import { marked, type Same } from "./same.ts";

export interface EvidenceTerms {
  readonly tool: ToolSet;
  readonly same: Same;
  readonly scope: Scope;
  readonly until: ToolSet | undefined;
  readonly maxAge: number | undefined;
  readonly consume: boolean;
  readonly earlierTurn: boolean;
  /** What `where` reads. With a `where`, evidence must be settled. */
  readonly keeps: { readonly args: boolean; readonly text: boolean } | undefined;
}

/** The latest success for one key. */
export interface Evidence {
  /** The rules it was kept for: a rule added later starts empty. */
  readonly for: string;
  readonly step: number;
  readonly serial: number;
  readonly at: number;
  readonly tool: string;
  /** JSON text, which no checkpoint's serialiser can mistake for an object of its own. */
  readonly args: string | undefined;
  readonly text: string | undefined;
  readonly structured?: string | undefined;
  /** For `earlierTurn`: the turn in which the wait began, and a digest of the output. */
  readonly waiting: readonly [turn: number, output: string] | undefined;
  /** Its place on the stack of keys. */
  readonly slot: number | undefined;
}

interface Head extends Pick<Evidence, "for" | "step" | "at"> {
  readonly size: number;
}

/** A plan looks at this many keys. Past them it offers the tool, and the gate decides. */
const MAX_SEARCHED = 32;

/** Keeps evidence and what voids it, once for all `after` rules with the same terms. */
export class EvidenceTable implements Permission {
  readonly tools: ToolSet;
  readonly prohibitions: Prohibition<Marked>[] = [];
  private readonly terms: EvidenceTerms;
  private readonly evidence: Table<Evidence>;
  private readonly head: Table<Head>;
  /** Keys that may still have evidence, so that a plan need not look at every key there ever was. */
  private readonly stack: Table<string>;
  private readonly writes: Marks | undefined;
  private readonly voids: Marks | undefined;
  private readonly uses: Marks | undefined;
  private readers = "";
  /** The call last granted or read. Agents act on what they have just looked up, so this saves most parsing. */
  private recent: { readonly evidence: Evidence; readonly prior: FinishedCall } | undefined;

  constructor(id: string, terms: EvidenceTerms, rule: Rule) {
    const { tool, same, scope, until } = terms;
    this.terms = terms;
    this.tools = tool;
    this.evidence = table(`evidence.${id}`, "permits", scope);
    this.head = table(`latest.${id}`, "permits", scope);
    this.stack = table(`keys.${id}`, "permits", scope);
    if (terms.keeps) this.writes = this.watchWrites(`writes.${id}`);
    if (until) {
      const voids = new Marks(`voids.${id}`, scope);
      this.voids = voids;
      this.prohibitions.push({
        id: `voids.${id}`,
        tools: until,
        admit: (call, view) => mark(voids, marked(same.own.read(call)), call, view),
        settle: (keys, { call, outcome }, view) => voids.settle(keys, call, outcome, view),
      });
    }
    if (terms.consume) {
      const uses = new Marks(`uses.${id}`, scope);
      this.uses = uses;
      this.prohibitions.push({
        id: `uses.${id}`,
        tools: rule.tools,
        coveredBy: rule,
        admit: (call, view) => mark(uses, marked(same.own.read(call)) ?? [], call, view),
        settle: (keys, { call, outcome }, view) =>
          uses.settle(keys, call, outcome === "failed" ? "succeeded" : outcome, view),
      });
    }
  }

  addReader(ruleId: string): void {
    this.readers += ` ${ruleId} `;
  }

  /** The evidence for a key, `"void"` if it no longer counts, or nothing. */
  find(key: string, ruleId: string, now: number, view: MemoryView): Evidence | "void" | undefined {
    const evidence = view.memory.get(this.evidence, key);
    if (!evidence || !this.isFor(evidence, ruleId)) return undefined;
    return this.isVoid(key, evidence, now, view) ? "void" : evidence;
  }

  hasAny(ruleId: string, now: number, view: MemoryView): boolean {
    if (!this.terms.same.own.isKeyed) return typeof this.find("", ruleId, now, view) === "object";
    const head = view.memory.get(this.head, "");
    if (!head || !this.isFor(head, ruleId) || this.isStale(head, now, view)) return false;
    if (this.prohibitions.length === 0) return true;
    for (let slot = head.size - 1; slot >= Math.max(0, head.size - MAX_SEARCHED); slot--) {
      const key = view.memory.get(this.stack, String(slot));
      if (key !== undefined && typeof this.find(key, ruleId, now, view) === "object") return true;
    }
    return head.size > MAX_SEARCHED;
  }

  priorOf(evidence: Evidence): FinishedCall {
    if (this.recent?.evidence !== evidence) {
      const { tool, args = "{}", text = "", structured } = evidence;
      this.recent = { evidence, prior: new FinishedCall(tool, JSON.parse(args), { text, structured }, evidence) };
    }
    return this.recent.prior;
  }

  grant({ call, prior, finishedAt }: EndedCall, view: MemoryView): void {
    const { same, keeps, earlierTurn } = this.terms;
    const keys = same.priorKeys(call, prior);
    if (!prior || keys instanceof Fault) return;
    const { memory } = view;
    const output = earlierTurn ? digest(prior.text + (prior.structured ?? "")) : undefined;
    const args = keeps?.args ? JSON.stringify(call.args) : undefined;
    for (const { text: key } of keys) {
      const last = memory.get(this.evidence, key);
      if (last && last.step > call.step) continue;
      const goesOn = last?.waiting && last.waiting[1] === output && !this.isSpent(key, last, view);
      const evidence: Evidence = {
        for: this.readers,
        step: call.step,
        serial: call.serial,
        at: finishedAt,
        tool: call.tool,
        args,
        text: keeps?.text ? prior.text : undefined,
        structured: keeps?.text ? prior.structured : undefined,
        waiting: output === undefined ? undefined : goesOn ? last.waiting : [memory.turn, output],
        slot: same.own.isKeyed ? this.list(key, last?.slot, call.step, finishedAt, view) : undefined,
      };
      memory.set(this.evidence, key, evidence);
      if (keeps?.text) this.recent = { evidence, prior };
    }
  }

  /** Notes the newest evidence, and puts its key on the stack if anything could void it. Returns its slot. */
  private list(key: string, slot: number | undefined, step: number, at: number, view: MemoryView): number | undefined {
    const { memory } = view;
    const head = memory.get(this.head, "");
    let size = head?.size ?? 0;
    let place = slot;
    if (this.prohibitions.length > 0 && (slot === undefined || memory.get(this.stack, String(slot)) !== key)) {
      for (; size > 0 && this.isDead(size - 1, at, view); size--) memory.set(this.stack, String(size - 1), undefined);
      place = size++;
      memory.set(this.stack, String(place), key);
    }
    memory.set(this.head, "", {
      for: this.readers,
      step: Math.max(step, head?.step ?? 0),
      at: Math.max(at, head?.at ?? at),
      size,
    });
    return place;
  }

  private isDead(slot: number, now: number, view: MemoryView): boolean {
    const key = view.memory.get(this.stack, String(slot)) ?? "";
    const evidence = view.memory.get(this.evidence, key);
    return !evidence || this.isVoid(key, evidence, now, view);
  }

  private isFor(cell: Pick<Evidence, "for">, ruleId: string): boolean {
    return cell.for === this.readers || cell.for.includes(` ${ruleId} `);
  }

  private isVoid(key: string, evidence: Evidence, now: number, view: MemoryView): boolean {
    if (this.isStale(evidence, now, view) || this.isSpent(key, evidence, view)) return true;
    return this.writes?.since(key, evidence.step, view, evidence.serial) ?? false;
  }

  private isStale({ step, at }: Pick<Evidence, "step" | "at">, now: number, view: MemoryView): boolean {
    const { maxAge } = this.terms;
    return (maxAge !== undefined && !(now - at <= maxAge)) || (this.voids?.everyKeySince(step, view) ?? false);
  }

  private isSpent(key: string, { step }: Evidence, view: MemoryView): boolean {
    const { voids, uses } = this;
    return Boolean(voids?.since(key, step, view) || voids?.everyKeySince(step, view) || uses?.since(key, step, view));
  }

  private watchWrites(id: string): Marks {
    const { tool, same, scope } = this.terms;
    const writes = new Marks(id, scope);
    this.prohibitions.push({
      id,
      tools: tool,
      admit: (call, view) =>
        mark(writes, marked(same.priorKeys(call, undefined)) ?? marked(same.own.read(call)) ?? [], call, view),
      settle: (guessed, { call, outcome, prior }, view) => {
        const actual = outcome === "succeeded" && same.prior.expression ? marked(same.priorKeys(call, prior)) : null;
        if (actual && (actual.length !== 1 || guessed?.length !== 1 || actual[0] !== guessed[0]))
          writes.remove(guessed, call, view);
        writes.settle(actual ?? guessed, call, outcome, view);
      },
    });
    return writes;
  }
}

function mark(marks: Marks, keys: Marked, call: Call, view: MemoryView): Marked {
  marks.add(keys, call, view);
  return keys;
}
