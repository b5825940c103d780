import type { Key } from "../../expressions/keys.ts";
import type { Definition, Lack } from "../../expressions/names.ts";
import type { MemoryView, Objection } from "../call.ts";
import { idOf, type LoadedValue } from "../loaded-values.ts";
import { type Memory, type Table, table } from "../memory.ts";
import type { Mention } from "../mention.ts";
import { EntriesInUse, type ReadingRule, type Writer } from "./entries-in-use.ts";
import { Fact, UNKNOWN } from "./fact.ts";

const MAX_KEPT = 100;

/** What the application's function returns. */
export class LoadedFact extends Fact {
  private readonly maxAge: number | undefined;
  /** With `maxAge`: the latest values, each as JSON, oldest first. */
  private readonly kept: Table<readonly (readonly [id: string, at: number, value: string])[]>;
  /** Not with `maxAge`, by which the author accepts a value that is out of date. */
  private readonly inUse: EntriesInUse | undefined;

  constructor(definition: Definition, maxAge: number | undefined) {
    super(definition);
    this.maxAge = maxAge;
    this.kept = table(`loaded.${this.name}`, "permits");
    this.inUse = maxAge === undefined ? new EntriesInUse(this.name, definition.form === "table") : undefined;
    this.needs.push("loaders");
  }

  describe(): string {
    return "the application's records";
  }

  override addReader(rule: ReadingRule, mentions: readonly Omit<Mention, "path">[]): void {
    const expressions = mentions.flatMap(({ expression, isCounted }) => (!isCounted && expression) || []);
    if (!this.inUse || rule.mode === "warn" || expressions.length === 0) return;
    const readsArgs = expressions.some((expression) => expression.mayRead("args"));
    this.prohibitions.push(this.inUse.addReader(rule, readsArgs));
  }

  find({ parts, text }: Key, now: number, view: MemoryView, writer?: Writer): unknown {
    const { loaded, memory } = view;
    const request = this.requestFor(parts);
    const id = idOf(request);
    if (loaded && writer && this.inUse?.has(text, loaded.firstStep(id, writer.call.step), view)) {
      loaded.inUse.add(id);
      return UNKNOWN;
    }
    const found = loaded?.find(request, () => {
      const kept = this.unexpired(memory, now).find(([other]) => other === id);
      return kept && { ...request, value: JSON.parse(kept[2]) };
    });
    if (found?.value === undefined) return UNKNOWN;
    if (writer) this.inUse?.noteRead(text, found.value, writer, view);
    return found.value;
  }

  override objection(lacks: readonly Lack[], { loaded }: MemoryView): Objection {
    if (lacks.some(({ key }) => loaded?.inUse.has(idOf(this.requestFor(key))))) {
      return {
        reason: "Another call may be changing what its rule rests on. Make this call again once that one has ended.",
        error: `${this.name}: another call that was judged on it had not ended. If no call changes it, give it a \`maxAge\``,
      };
    }
    const cause = lacks.map(({ key }) => loaded?.find(this.requestFor(key))?.error).find(Boolean);
    return {
      reason: "Its rule could not be checked: the application gave no answer for it.",
      remedy: "tell-user",
      error: `${this.name}: ${cause ?? "it was not loaded"}`,
    };
  }

  /** Keeps values that have just been loaded, if they may serve later steps. */
  remember(values: readonly LoadedValue[], now: number, memory: Memory): void {
    const own = values.filter(({ fact }) => fact === this.name);
    if (this.maxAge === undefined || own.length === 0) return;
    const ids = new Set(own.map(idOf));
    const added = own.flatMap((one) =>
      one.value === undefined ? [] : [[idOf(one), now, JSON.stringify(one.value)] as const],
    );
    const rest = this.unexpired(memory, now).filter(([id]) => !ids.has(id));
    memory.set(this.kept, "", [...rest, ...added].slice(-MAX_KEPT));
  }

  private unexpired(memory: Memory, now: number): readonly (readonly [string, number, string])[] {
    const { maxAge } = this;
    return maxAge === undefined ? [] : (memory.get(this.kept, "") ?? []).filter(([, at]) => now - at <= maxAge);
  }

  private requestFor(parts: readonly unknown[]): LoadedValue {
    return { fact: this.name, ...(parts.length > 0 && { key: parts.length === 1 ? parts[0] : parts }) };
  }
}
