import type { Constraint } from "./constraint.ts";
import { Machine, type Move, NEW_TURN, START, type State } from "./machine.ts";

export interface Question {
  /** A tool, or `ANSWER`. */
  readonly target: string;
  /** The path may not start a new turn. */
  readonly oneTurn?: boolean;
}

export type Verdict =
  /** The fewest moves after which the target is allowed, with no call to spare. */
  | { readonly status: "open"; readonly moves: readonly Move[] }
  /** These constraints are enough to rule the target out. */
  | { readonly status: "dead"; readonly constraints: readonly Constraint[] }
  | { readonly status: "undecided" };

export const QUESTION_BUDGET = 3_000_000;
export const POLICY_BUDGET = 50_000_000;

/** Bounds the work, in units that don't depend on the machine, so that a policy gets the same report everywhere. */
export class Budget {
  private left: number;
  private readonly parent: Budget | undefined;

  constructor(units: number, parent?: Budget) {
    this.left = units;
    this.parent = parent;
  }

  spend(units: number): boolean {
    this.left -= units;
    return (this.parent?.spend(units) ?? true) && this.left >= 0;
  }
}

/**
 * Searches under the prerequisites alone, and takes in another constraint only when the path found breaks it.
 * Most rules never get in the way, and each that is left out keeps the search small.
 */
export function search(whole: Machine, question: Question, budget: Budget): Verdict {
  if (!whole.refuser(START, question.target)) return { status: "open", moves: [] };
  if (!budget.spend(1)) return { status: "undecided" };
  const isNeed = (constraint: Constraint): boolean => constraint.kind === "need";
  const behind = [...whole.toolsBehind(question.target, isNeed)];
  const constraints = [...new Set(behind.flatMap((tool) => whole.where("guards", tool).filter(isNeed)))];
  for (;;) {
    const machine = new Machine([...constraints]);
    const found = breadthFirst(machine, question, budget);
    if (found.status !== "open") return found;
    const moves = withoutSpareCalls(machine, found.moves, question.target, budget);
    const objection = whole.objection(moves, question.target);
    if (!objection) return { status: "open", moves };
    constraints.push(objection, ...(objection.waitsFor ?? []).filter((other) => !constraints.includes(other)));
  }
}

/** Drops each constraint that the dead end stands without. */
export function fewestConstraints(all: readonly Constraint[], question: Question, budget: Budget): Constraint[] {
  let kept = [...all];
  for (const dropped of all.toReversed()) {
    if (!budget.spend(kept.length)) break;
    const rest = kept.filter((constraint) => constraint !== dropped);
    if (breadthFirst(new Machine(rest), question, budget).status === "dead") kept = rest;
  }
  return kept;
}

interface Node {
  readonly state: State;
  readonly from?: { readonly node: Node; readonly move: Move };
}

function breadthFirst(machine: Machine, { target, oneTurn }: Question, budget: Budget): Verdict {
  if (!machine.refuser(START, target)) return { status: "open", moves: [] };
  const tools = [...machine.toolsBehind(target)];
  // Indexing the constraints by tool is work too, of a cheaper kind.
  if (!budget.spend((tools.length * machine.constraints.length) / 10)) return { status: "undecided" };
  const keyOf = (state: State): string => machine.constraints.map((constraint) => state.get(constraint)).join();
  const nodes = new Map<string, Node>([[keyOf(START), { state: START }]]);
  for (const node of nodes.values()) {
    for (const move of movesFrom(machine, node.state, tools)) {
      if (!budget.spend(10 + machine.constraints.length + tools.length)) return { status: "undecided" };
      if (move === NEW_TURN && oneTurn) continue;
      const next = { state: machine.after(node.state, move), from: { node, move } };
      if (!machine.refuser(next.state, target)) return { status: "open", moves: movesTo(next) };
      const key = keyOf(next.state);
      if (!nodes.has(key)) nodes.set(key, next);
    }
  }
  return { status: "dead", constraints: machine.constraints };
}

/** A useful call that closes nothing can't hurt, so every batch holds them all. Only the others are a choice. */
function* movesFrom(machine: Machine, state: State, tools: readonly string[]): Generator<Move> {
  const wanting = (tool: string): Constraint[] =>
    machine.where("helpers", tool).filter((constraint) => constraint.wantsHelp(state.get(constraint) ?? 0));
  const useful = tools.filter((tool) => wanting(tool).length > 0 && !machine.refuser(state, tool));
  const harmful = useful.filter((tool) => machine.where("harmers", tool).length > 0);
  const harmless = useful.filter((tool) => !harmful.includes(tool));
  const batches = new Map<string, readonly string[]>([["", harmless]]);
  yield harmless;
  for (const batch of batches.values()) {
    for (const tool of harmful) {
      if (batch.includes(tool) || machine.refuser(state, tool, batch)) continue;
      const longer = [...batch, tool];
      const key = JSON.stringify(longer.toSorted());
      if (!batches.has(key)) batches.set(key, longer);
      yield longer;
    }
  }
  // Any other call spoils a thought, and so a thought alone, or a step that runs nothing, can be the better move.
  for (const tool of useful) if (machine.where("helpers", tool).some(({ kind }) => kind === "thought")) yield [tool];
  if (harmless.length > 0) yield [];
  yield NEW_TURN;
}

function movesTo(last: Node): Move[] {
  const moves: Move[] = [];
  for (let { from } = last; from; { from } = from.node) moves.push(from.move);
  return moves.reverse();
}

/** From the last call to the first, so that of two alternatives the one named first stays. */
function withoutSpareCalls(machine: Machine, found: readonly Move[], target: string, budget: Budget): readonly Move[] {
  let moves = found;
  for (const [index, move] of [...found.entries()].reverse()) {
    for (const spare of move === NEW_TURN ? [] : move.toReversed()) {
      if (!budget.spend(moves.length + move.length)) return moves;
      const rest = (moves[index] as readonly string[]).filter((tool) => tool !== spare);
      if (!machine.objection(moves.with(index, rest), target)) moves = moves.with(index, rest);
    }
  }
  return moves;
}
