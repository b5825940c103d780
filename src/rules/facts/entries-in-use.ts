import type { ToolSet } from "../../expressions/tool-set.ts";
import type { Call, MemoryView } from "../call.ts";
import { type Marked, Marks } from "../marks.ts";
import type { Prohibition } from "../watchers.ts";

export interface ReadingRule {
  readonly id: string;
  readonly tools: ToolSet;
  readonly mode: "enforce" | "warn";
}

/** A call that may change what was loaded for it, and the id of the rule that is judging it. */
export interface Writer {
  readonly call: Call;
  rule?: string | undefined;
}

/** The entries of a loaded fact that admitted calls may be spending. Until those end, no loader knows their value. */
export class EntriesInUse {
  private readonly name: string;
  private readonly marks: Marks;
  /** By rule id: whether it reads the fact together with the call's arguments. */
  private readonly readers = new Map<string, boolean>();

  constructor(name: string, isKeyed: boolean) {
    this.name = name;
    this.marks = new Marks(`in-use.${name}`, "conversation", isKeyed);
  }

  addReader({ id, tools }: ReadingRule, readsArgs: boolean): Prohibition<Marked> {
    this.readers.set(id, readsArgs);
    return {
      id: `in-use.${this.name}.${id}`,
      tools,
      coveredBy: { when: undefined },
      isOutFromAdmission: true,
      admit: (call, view) => {
        const keys = [...(view.loaded?.spent.get(this.name) ?? [])];
        if (keys.length === 0) return undefined;
        view.loaded?.spent.delete(this.name);
        this.marks.add(keys, call, view);
        return keys;
      },
      settle: (keys, { call, outcome }, view) => this.marks.settle(keys, call, outcome, view),
    };
  }

  /** Whether such a call is out, or has ended since the step in which the value was asked for. */
  has(key: string, step: number, view: MemoryView): boolean {
    return this.marks.since(key, step, view) || this.marks.everyKeySince(step, view);
  }

  /** A flag or a role that is not compared with the arguments says who the user is, and a call does not spend that. */
  noteRead(key: string, value: unknown, { rule = "" }: Writer, { loaded }: MemoryView): void {
    const readsArgs = this.readers.get(rule);
    if (readsArgs === undefined || !(readsArgs || holdsNumber(value))) return;
    loaded?.spent.set(this.name, (loaded.spent.get(this.name) ?? new Set<string>()).add(key));
  }
}

function holdsNumber(value: unknown): boolean {
  if (typeof value === "string") return /^-?\d+(\.\d+)?$/.test(value);
  return typeof value === "number" || (typeof value === "object" && Object.values(value ?? {}).some(holdsNumber));
}
