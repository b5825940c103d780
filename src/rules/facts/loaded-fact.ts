import type { Key } from "../../expressions/keys.ts";
import type { Definition, Lack } from "../../expressions/names.ts";
import type { MemoryView, Objection } from "../call.ts";
import { idOf, type LoadedValue } from "../loaded-values.ts";
import { type Memory, type Table, table } from "../memory.ts";
import { Fact, UNKNOWN } from "./fact.ts";

const MAX_KEPT = 100;

/** What the application's function returns. */
export class LoadedFact extends Fact {
  private readonly maxAge: number | undefined;
  /** With `maxAge`: the latest values, each as JSON, oldest first. */
  private readonly kept: Table<readonly (readonly [id: string, at: number, value: string])[]>;

  constructor(definition: Definition, maxAge: number | undefined) {
    super(definition);
    this.maxAge = maxAge;
    this.kept = table(`loaded.${this.name}`, "permits");
    this.needs.push("loaders");
  }

  describe(): string {
    return "the application's records";
  }

  find({ parts }: Key, now: number, { loaded, memory }: MemoryView): unknown {
    const request = this.requestFor(parts);
    const found = loaded?.find(request, () => {
      const id = idOf(request);
      const kept = this.unexpired(memory, now).find(([other]) => other === id);
      return kept && { ...request, value: JSON.parse(kept[2]) };
    });
    return found?.value === undefined ? UNKNOWN : found.value;
  }

  override objection(lacks: readonly Lack[], { loaded }: MemoryView): Objection {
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
