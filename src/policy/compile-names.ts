import type { ShapeChecker } from "../documents/check-shape.ts";
import { isReserved } from "../expressions/cel.ts";
import { Fault } from "../expressions/expression.ts";
import { type Definition, type Names, NO_NAMES } from "../expressions/names.ts";
import { isRecord } from "../json.ts";
import { NAME } from "../rules/facts/schema.ts";
import { asJson } from "../rules/facts/tool-source.ts";
import type { Mention } from "../rules/mention.ts";
import { expression, JUDGED_VARIABLES, withNames } from "../rules/schemas.ts";

const MAX_NAMES = 1000;
/** How many entries of `let` may stand on one another. */
const MAX_DEPTH = 50;
const letExpression = expression(JUDGED_VARIABLES, "any");

export interface CompiledNames {
  readonly names: Names;
  /** The facts as written, less those whose name is at fault. */
  readonly facts: readonly (readonly [Definition, written: unknown])[];
  readonly mentions: readonly Mention[];
}

/** Declares the facts and compiles `let`. One with a mistake keeps its name, so that each use is not reported too. */
export function compileNames(writtenFacts: unknown, writtenLets: unknown, checker: ShapeChecker): CompiledNames {
  const factEntries = entriesOf("facts", writtenFacts, "`order: { from: get_order, key: order_id }`", checker);
  const lets = new Map(entriesOf("let", writtenLets, "`total: args.price * args.count`", checker));
  const facts = factEntries.map(([name, written]) => [declare(name, written), written] as const);
  const definitions = new Map(facts.map(([definition]) => [definition.name, definition]));
  for (const name of [...lets.keys()].filter((one) => definitions.has(one))) {
    checker.report(["let", name], `There is a fact named "${name}" too. Choose another name.`, true);
    lets.delete(name);
  }
  if (definitions.size + lets.size === 0) return { names: NO_NAMES, facts, mentions: [] };

  const mentions: Mention[] = [];
  const underWay: string[] = [];
  const compileLet = (name: string): Definition => {
    const [written, path] = [lets.get(name), ["let", name]];
    const constant = (value: unknown): Definition => ({ name, form: "let", isSecret: false, constant: value });
    if (underWay.includes(name))
      throw new Error(`This is a cycle: ${[...underWay.slice(underWay.indexOf(name)), name].join(" reads ")}.`);
    if (underWay.length >= MAX_DEPTH)
      throw new Error(`More than ${MAX_DEPTH} entries of \`let\` stand on one another.`);
    if (typeof written !== "string" && typeof written !== "function") {
      const value = asJson(written);
      if (value instanceof Fault || value === null) checker.report(path, "Expected an expression, or a constant.");
      return constant(value);
    }
    underWay.push(name);
    const formula = checker.check(letExpression, written, path);
    underWay.pop();
    mentions.push({ path, expression: formula });
    return formula ? { name, form: "let", isSecret: formula.isSecret, formula } : constant(null);
  };
  const names: Names = {
    all: [...definitions.keys(), ...lets.keys()],
    get(name) {
      if (!definitions.has(name) && lets.has(name)) definitions.set(name, compileLet(name));
      return definitions.get(name);
    },
  };
  withNames(names, () => [...lets.keys()].map(names.get));
  return { names, facts, mentions };
}

function entriesOf(key: string, written: unknown, example: string, checker: ShapeChecker): [string, unknown][] {
  if (written === undefined) return [];
  if (!isRecord(written)) return checker.report([key], `Expected a map of names, such as ${example}.`) ?? [];
  const entries = Object.entries(written);
  if (entries.length > MAX_NAMES)
    return checker.report([key], `This is more than the limit of ${MAX_NAMES} names.`) ?? [];
  return entries.filter(([name]) => {
    const problem = !NAME.test(name)
      ? "Expressions read this name, so it is a letter, then letters, digits or _."
      : isReserved(name) && `"${name}" means something in every expression. Choose another name.`;
    if (problem) checker.report([key, name], problem, true);
    return !problem;
  });
}

/** Its shape is told before it is checked, since its own expressions may read `let`. */
function declare(name: string, written: unknown): Definition {
  const fact = isRecord(written) ? written : {};
  const [first] = [fact.from].flat();
  const key = (isRecord(first) ? first.key : undefined) ?? fact.key;
  const keyLength = Array.isArray(key) ? key.length : typeof key === "string" ? 1 : undefined;
  return { name, form: key === undefined ? "value" : "table", isSecret: fact.load !== undefined, keyLength };
}
