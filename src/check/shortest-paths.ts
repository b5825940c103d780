import { Machine, type Move, NEW_TURN } from "./machine.ts";
import { hasAll } from "./named-calls.ts";
import { constraintsOf, type Subject } from "./policy-constraints.ts";
import type { ToolPath } from "./report.ts";
import { Budget, POLICY_BUDGET, QUESTION_BUDGET, search } from "./search.ts";

/** The fewest steps from a new conversation to each tool that something guards. */
export function shortestPaths(subject: Subject): ToolPath[] {
  const strict = new Machine(constraintsOf(subject, { lapses: false }));
  const lenient = new Machine(constraintsOf(subject, { lapses: true }));
  const budget = new Budget(POLICY_BUDGET);
  return subject.tools.flatMap((tool) => {
    const rules = subject.rules.filter((rule) => hasAll(rule.tools, tool)).map(({ id }) => id);
    if (rules.length === 0 && strict.where("guards", tool).every(({ kind }) => kind === "cap")) return [];
    const direct = search(strict, { target: tool }, new Budget(QUESTION_BUDGET, budget));
    const found =
      direct.status === "dead" ? search(lenient, { target: tool }, new Budget(QUESTION_BUDGET, budget)) : direct;
    if (found.status !== "open") return { tool, turns: null, needsLapse: false, rules };
    return { tool, turns: inTurns([...found.moves, [tool]]), needsLapse: found !== direct, rules };
  });
}

function inTurns(moves: readonly Move[]): (readonly string[])[][] {
  const turns: (readonly string[])[][] = [[]];
  for (const move of moves) {
    if (move === NEW_TURN) turns.push([]);
    else if (move.length > 0) turns.at(-1)?.push(move);
  }
  return turns;
}
