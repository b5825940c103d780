import { digest } from "../../digest.ts";
import { type Expression, Fault } from "../../expressions/expression.ts";
import type { Key } from "../../expressions/keys.ts";
import type { Definition } from "../../expressions/names.ts";
import type { MemoryView } from "../call.ts";
import { isDiscarded, momentOfMessage } from "../discarded.ts";
import { type Memory, type Scope, type Table, table } from "../memory.ts";
import { Fact } from "./fact.ts";

/** Whether any message of the user's in scope has met a condition. */
export class SaidFact extends Fact {
  private readonly condition: Expression;
  private readonly scope: Scope;
  /** When a message first met it, or may have but for an error. It rewinds with the messages. */
  private readonly met: Table<readonly [moment: number, error?: string]>;

  constructor(definition: Definition, condition: Expression, scope: Scope) {
    super(definition);
    this.condition = condition;
    this.scope = scope;
    this.met = table(`said.${this.name}.${digest(condition.fingerprint ?? "").slice(0, 8)}`, "permits", scope);
    this.needsEarlierTurns = scope === "conversation";
    this.needs.push("messages", "turns");
    this.mentions.push({ path: ["said"], expression: condition });
  }

  /** The condition is left out, so that the model does not put its words into the user's mouth. */
  describe(): string {
    return `what the user has said${this.scope === "turn" ? " in this turn" : ""}`;
  }

  find(_key: Key, _now: number, { memory }: MemoryView): boolean {
    const [moment, error] = this.read(memory);
    if (error !== undefined) throw new Error(`${this.name}: ${error}`);
    return moment !== undefined;
  }

  override hear(text: string, memory: Memory): void {
    const [moment, error] = this.read(memory);
    if (moment !== undefined && error === undefined) return;
    const [holds, now] = [this.condition.test({ text }), momentOfMessage(memory)];
    if (holds === true) memory.set(this.met, "", [now]);
    else if (holds instanceof Fault && moment === undefined) memory.set(this.met, "", [now, holds.message]);
  }

  private read(memory: Memory): readonly [moment?: number, error?: string] {
    const met = memory.get(this.met, "");
    return met && !isDiscarded(memory, met[0]) ? met : [];
  }
}
