import type { Memory, Table } from "../rules/memory.ts";

/** Values by table id, then by cell name. */
export type Tables = Map<string, Map<string, unknown>>;

/** A cell's name in its table. Keys are any text, so the part goes first, with a separator that no part holds. */
export function cellName(key: string, part: string | undefined): string {
  return part === undefined ? (key[0] === "#" ? `#:${key}` : key) : `#${part}:${key}`;
}

/** Memory in this object alone. */
export class LocalMemory implements Memory {
  clock = 0;
  turn = 0;
  readonly lasting: Tables = new Map();
  readonly thisTurn: Tables = new Map();
  private readonly shared: Tables;

  constructor(shared: Tables = new Map()) {
    this.shared = shared;
  }

  tick(): number {
    return ++this.clock;
  }

  startTurn(): void {
    this.turn = this.tick();
    if (this.thisTurn.size > 0) this.thisTurn.clear();
  }

  get<Value>(table: Table<Value>, key: string, part?: string): Value | undefined {
    return this.tablesOf(table).get(table.id)?.get(cellName(key, part)) as Value | undefined;
  }

  set<Value>(table: Table<Value>, key: string, value: Value | undefined, part?: string): void {
    const tables = this.tablesOf(table);
    const cells = tables.get(table.id);
    if (value === undefined) cells?.delete(cellName(key, part));
    else if (cells) cells.set(cellName(key, part), value);
    else tables.set(table.id, new Map([[cellName(key, part), value]]));
  }

  private tablesOf({ kind, scope }: Table<unknown>): Tables {
    return kind === "shared" ? this.shared : scope === "turn" ? this.thisTurn : this.lasting;
  }
}
