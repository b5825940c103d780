import type { Path } from "../documents/problems.ts";
import type { Expression } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";

/** A place where a policy names tools or their arguments. */
export interface Mention {
  readonly path: Path;
  /** Tools named at this place. */
  readonly tools?: ToolSet | undefined;
  readonly expression?: Expression | undefined;
  readonly argumentNames?: readonly string[] | undefined;
  /** Whose arguments `args` and the names stand for. */
  readonly of?: ToolSet;
  /** Whose arguments `prior.args` stands for. */
  readonly priorOf?: ToolSet;
  /** The expression runs once a call has ended, so what it reads of `context` must be kept until then. */
  readonly isLate?: boolean;
  /** The rule counts the calls of a batch against this value itself. */
  readonly isCounted?: boolean;
  /** Facts named at this place, outside any expression, and those of them whose whole value is read. */
  readonly facts?: readonly string[];
  readonly wholeFacts?: readonly string[];
}

type Reading = Pick<Mention, "expression" | "facts">;

export function readsFact({ expression, facts }: Reading, name: string): boolean {
  return Boolean(facts?.includes(name) || expression?.names.some((definition) => definition.name === name));
}

export function mayReadFact(reading: Reading, name: string): boolean {
  return readsFact(reading, name) || Boolean(reading.expression?.isOpaque && reading.expression.mayRead("facts"));
}
