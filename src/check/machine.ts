import type { Constraint } from "./constraint.ts";

export const NEW_TURN = "new turn";

/** The tools called in one step, in order, or a new message from the user. */
export type Move = readonly string[] | typeof NEW_TURN;

/** The state of each constraint that is not at 0. */
export type State = ReadonlyMap<Constraint, number>;

export const START: State = new Map();

type Role = "guards" | "helpers" | "harmers";

/** Several constraints, run together. */
export class Machine {
  readonly constraints: readonly Constraint[];
  private readonly everyStep: readonly Constraint[];
  private readonly indexes: Record<Role, Map<string, readonly Constraint[]>> = {
    guards: new Map(),
    helpers: new Map(),
    harmers: new Map(),
  };

  constructor(constraints: readonly Constraint[]) {
    this.constraints = constraints;
    this.everyStep = constraints.filter((constraint) => constraint.seesEveryStep);
  }

  /** The constraints in which a tool has a role. */
  where(role: Role, tool: string): readonly Constraint[] {
    const found = this.indexes[role].get(tool) ?? this.constraints.filter((constraint) => constraint[role].has(tool));
    this.indexes[role].set(tool, found);
    return found;
  }

  /** A constraint that refuses a call, after the earlier calls of its batch. */
  refuser(state: State, tool: string, batch: readonly string[] = []): Constraint | undefined {
    const isOpen = (constraint: Constraint): boolean => constraint.isOpen(admitted(state, constraint, batch));
    return this.where("guards", tool).find(
      (constraint) => !isOpen(constraint) && (constraint.waitsFor?.every(isOpen) ?? true),
    );
  }

  after(state: State, move: Move): State {
    const next = new Map(state);
    this.apply(next, move);
    return next;
  }

  /** The first constraint that refuses one of these moves, or the target after them. */
  objection(moves: readonly Move[], target: string): Constraint | undefined {
    const state = new Map<Constraint, number>();
    for (const move of moves) {
      for (const [position, tool] of move === NEW_TURN ? [] : move.entries()) {
        const refuser = this.refuser(state, tool, (move as readonly string[]).slice(0, position));
        if (refuser) return refuser;
      }
      this.apply(state, move);
    }
    return this.refuser(state, target);
  }

  /** The target, and every tool that can help it along, directly or not. Nearest first. */
  toolsBehind(target: string, through: (constraint: Constraint) => boolean = () => true): Set<string> {
    const tools = new Set([target]);
    for (const tool of tools) {
      for (const { helpers } of this.where("guards", tool).filter(through))
        for (const helper of helpers) tools.add(helper);
    }
    return tools;
  }

  private apply(state: Map<Constraint, number>, move: Move): void {
    const set = (constraint: Constraint, value: number): unknown =>
      value === 0 ? state.delete(constraint) : state.set(constraint, value);
    if (move === NEW_TURN) {
      for (const [constraint, value] of state) set(constraint, constraint.startTurn(value));
      return;
    }
    const helped = new Set(move.flatMap((tool) => this.where("helpers", tool)));
    const harmed = new Set(move.flatMap((tool) => this.where("harmers", tool)));
    for (const constraint of new Set([...helped, ...harmed, ...this.everyStep])) {
      const step = { helped: helped.has(constraint), harmed: harmed.has(constraint), calls: move.length };
      set(constraint, constraint.settle(admitted(state, constraint, move), step));
    }
  }
}

function admitted(state: State, constraint: Constraint, batch: readonly string[]): number {
  let value = state.get(constraint) ?? 0;
  if (constraint.harmers.size === 0) return value;
  for (const tool of batch) if (constraint.harmers.has(tool)) value = constraint.admit(value);
  return value;
}
