import { json } from "./collections.ts";
import { type Clause, type Expression, Fault, type Variables } from "./expression.ts";

/** Why a condition is false. */
export interface Unmet {
  /** The clauses that are false, with their values. It is for the author, since it may hold secrets. */
  readonly whole: string;
  /** The same for a model, without the clauses that read `context` or a loaded fact. */
  readonly shown: string | undefined;
  /** The condition has other clauses too, or stands for one that has. */
  readonly isPart: boolean;
  /** Whether other arguments could make every one of those clauses true. */
  readonly needsArgs: boolean;
}

const MAX_CLAUSES = 5;
const MAX_VALUES = 6;
/** A longer value is left out. Cut short, it could hold part of a number that the log would then not mask. */
const MAX_VALUE_LENGTH = 200;

/** What `withValues` adds. JSON has no white space outside its strings. */
export const VALUES: RegExp = / \((?:`[^`]+` is (?:"(?:\\.|[^"\\])*"|[^\s"])+(?:, )?)+?\)(?=[.;])/g;

/** For a condition that has just been found false. Nothing for a function, or a bare `false`. */
export function findUnmet(condition: Expression, variables: Variables): Unmet | undefined {
  const { clauses } = condition;
  const unmet: Clause[] = [];
  for (const clause of clauses) {
    // Past the first false clause the rule read nothing, and explaining it must not call a loader.
    if (unmet.length === MAX_CLAUSES || (unmet.length > 0 && readsLoaded(clause.condition))) continue;
    if (clauses.length === 1 || clause.condition.test(variables) === false) unmet.push(clause);
  }
  if (unmet.length === 0 || isConstant(condition)) return undefined;
  const texts = unmet.map((clause) => withValues(clause, variables));
  return {
    whole: texts.join("; and "),
    shown: texts.filter((_, index) => !unmet[index]?.condition.isSecret).join("; and ") || undefined,
    isPart: clauses.length > 1,
    needsArgs: unmet.every((clause) => clause.condition.mayRead("args")),
  };
}

function withValues({ condition, operands }: Clause, variables: Variables): string {
  const values = operands.flatMap((operand) => {
    const text = isConstant(operand) || readsLoaded(operand) ? undefined : textOf(operand.evaluate(variables));
    return text && text.length <= MAX_VALUE_LENGTH ? `\`${operand.source?.replaceAll("`", "'")}\` is ${text}` : [];
  });
  return values.length === 0
    ? `${condition.source}`
    : `${condition.source} (${values.slice(0, MAX_VALUES).join(", ")})`;
}

function isConstant({ paths, names }: Expression): boolean {
  return paths.length === 0 && names.length === 0;
}

function readsLoaded({ names, isOpaque }: Expression): boolean {
  return isOpaque || names.some(({ form, isSecret }) => form !== "let" && isSecret);
}

function textOf(value: unknown): string | undefined {
  if (value instanceof Fault) return undefined;
  if (Object.prototype.toString.call(value) === "[object google.protobuf.Duration]")
    return JSON.stringify(String(value));
  try {
    return json(value);
  } catch {
    return undefined;
  }
}
