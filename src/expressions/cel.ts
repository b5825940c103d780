import { type ASTNode, Environment, type ParseResult } from "@marcbachmann/cel-js";
import { nearest } from "../documents/nearest.ts";
import { isDate } from "../realm.ts";
import { type ClauseSource, splitClauses } from "./clauses.ts";
import { addFunctions, OWN } from "./functions.ts";
import { factsNeeded, findNameUses, type NameUses } from "./name-uses.ts";
import { type Definition, type Evaluation, type Names, NO_NAMES } from "./names.ts";
import { type Path, pathOf, visit } from "./paths.ts";
import { fieldOf, isPlainAlong, plainValue } from "./plain-value.ts";
import { takeOverHas, takeOverOptionalField } from "./presence.ts";
import { redirectCall } from "./redirect-calls.ts";
import { celScope } from "./scopes.ts";

/** `facts` is no variable itself: where it is listed, the facts can be read by their names. */
export type Variable =
  "tool" | "args" | "context" | "now" | "annotations" | "prior" | "text" | "result" | "item" | "facts";
export type ValueType = "boolean" | "number" | "key" | "list" | "any";

type CelVariable = Exclude<Variable, "facts">;

const VARIABLE_TYPES: Record<CelVariable, string> = {
  tool: "string",
  args: "map",
  context: "map",
  now: "google.protobuf.Timestamp",
  annotations: "map",
  prior: "map",
  text: "string",
  result: "dyn",
  item: "dyn",
};
const PRIOR_FIELDS = ["tool", "args", "text", "result"];
const FITTING_TYPES: Record<ValueType, RegExp> = {
  boolean: /^(bool|dyn)$/,
  number: /^(int|uint|double|dyn)$/,
  key: /^(string|int|uint|double|bool|dyn|list.*)$/,
  list: /^(dyn|list.*)$/,
  any: /./,
};

export interface CelProgram extends NameUses {
  /** An expression that reads a name of the policy's needs the `evaluation`. */
  readonly run: (variables: object, evaluation?: Evaluation) => unknown;
  /** Set when the whole expression is one path from a variable. */
  readonly path: Path | undefined;
  factsNeededFor(value: boolean | undefined): ReadonlySet<string>;
  clauses(): ClauseSource[];
}

/** Parses and type-checks. Throws an error whose message says what to mend. */
export function compileCel(
  source: string,
  seen: readonly Variable[],
  type: ValueType,
  names: Names = NO_NAMES,
): CelProgram {
  const variables = seen.filter((variable) => variable !== "facts");
  const program = parse(source, variables, names);
  const uses = findNameUses(program.ast, variables, names);
  for (const definition of uses.own) checkSeen(definition, seen);
  const paths: Path[] = [];
  visit(program.ast, (node) => {
    redirectCall(node);
    takeOverHas(node);
    if (node.op === "map") for (const [key] of node.args) checkLiteralKey(key);
    const path = variablePath(node, true, variables);
    if (path) paths.push(path);
    return path === undefined;
  });
  for (const [root, field] of paths) {
    if (root !== "prior" || field === undefined || PRIOR_FIELDS.includes(field)) continue;
    throw new Error(`\`prior\` has no \`${field}\`: it has tool, args, text and result, as in prior.result.${field}.`);
  }
  const checked = program.check();
  if (checked.error) throw new Error(explain(checked.error, variables, names));
  if (!FITTING_TYPES[type].test(checked.type ?? "dyn")) {
    const wanted = {
      boolean: "true or false",
      number: "a number",
      key: "a string, number or boolean",
      list: "a list",
      any: "",
    }[type];
    throw new Error(`This expression gives a ${checked.type}, and must give ${wanted}.`);
  }
  visit(program.ast, (node) => {
    takeOverOptionalField(node);
    return true;
  });
  const contextPaths = paths.filter(([root]) => root === "context");
  const roots = [...new Set(paths.map(([root]) => root as string))];
  const withNames = uses.own.length > 0 ? celScope(roots, uses.own, uses.secretKeys) : undefined;
  const run = (values: object, evaluation?: Evaluation): unknown => {
    for (const path of contextPaths) checkComparable(values, path);
    try {
      return program(withNames && evaluation ? withNames(values, evaluation, false) : values);
    } catch (error) {
      // Nearly all values are plain already, so they are copied only once CEL has refused one.
      if (!celMessage(error).startsWith("Unsupported type") && paths.every((path) => isPlainAlong(values, path)))
        throw error;
      const plain = plainValue(values, paths) as object;
      return program(withNames && evaluation ? withNames(plain, evaluation, true) : plain);
    }
  };
  const needed = new Map<boolean | undefined, ReadonlySet<string>>();
  const factsNeededFor = (value: boolean | undefined): ReadonlySet<string> => {
    const facts = needed.get(value) ?? factsNeeded(program.ast, value, names);
    needed.set(value, facts);
    return facts;
  };
  return {
    ...uses,
    run,
    path: variablePath(program.ast, false, variables),
    factsNeededFor,
    clauses: () => splitClauses(source, program.ast),
  };
}

function variablePath(node: ASTNode, optionalToo: boolean, variables: readonly string[]): Path | undefined {
  const path = pathOf(node, optionalToo, () => false)?.path;
  return path && variables.includes(path[0] as string) ? path : undefined;
}

/** A name can be read only where all that it reads can. */
function checkSeen({ name, form, formula }: Definition, seen: readonly string[]): void {
  const readsFacts = form !== "let" || formula?.isOpaque || formula?.names.some((other) => other.form !== "let");
  if (readsFacts && !seen.includes("facts")) {
    const what = form !== "let" ? "is a fact" : formula?.isOpaque ? "may read facts" : "reads a fact";
    throw new Error(
      `\`${name}\` ${what}, and facts can be read only where a call or an answer is judged: in a rule's \`when\`, \`allow\`, \`limit\`, \`after.where\` and \`message\`, and in \`finish.check\`.`,
    );
  }
  const [absent] =
    formula?.paths.find(([root = ""]) => Object.hasOwn(VARIABLE_TYPES, root) && !seen.includes(root)) ?? [];
  if (absent) throw new Error(`\`${name}\` reads \`${absent}\`, and there is no \`${absent}\` here.`);
}

/** Whether a name is a variable somewhere, or a word or a constant of CEL's. */
export function isReserved(name: string): boolean {
  if (name === "facts" || name in VARIABLE_TYPES) return true;
  return Object(environmentFor([], NO_NAMES).check(name).error).code !== "unknown_variable";
}

/** Every comparison with NaN is false, which in a `when` would switch the rule off. */
function checkComparable(values: object, path: readonly string[]): void {
  let value: unknown = values;
  for (const name of path) value = fieldOf(value, name);
  if (Number.isNaN(isDate(value) ? value.getTime() : value)) throw new Error(`${path.join(".")} is ${value}`);
}

function parse(source: string, variables: readonly CelVariable[], names: Names): ParseResult {
  try {
    return environmentFor(variables, names).parse(source);
  } catch (error) {
    throw new Error(`This is not valid CEL: ${celMessage(error)}.${syntaxHint(source)}`);
  }
}

function syntaxHint(source: string): string {
  if (/===|!==/.test(source)) return " Compare with == or !=.";
  if (/[^=!<>]=[^=]/.test(source)) return " Compare with ==.";
  return /\b(and|or|not)\b/i.test(source) ? " Write &&, || and ! for and, or and not." : "";
}

function explain(error: Error & { code: string }, variables: readonly Variable[], names: Names): string {
  const message = celMessage(error);
  if (error.code !== "unknown_variable") return `${message}.`;
  const name = message.split(" ").at(-1) ?? "";
  const guess = nearest(name, [...variables, ...names.all, "true", "false"]);
  const hint = guess ? ` Did you mean \`${guess}\`?` : "";
  return `There is no \`${name}\` here: this expression sees ${variables.join(", ")}${names.all.length > 0 ? ", and the policy's names" : ""}.${hint}`;
}

export function celMessage(error: unknown): string {
  const { summary, message } = Object(error) as { summary?: string; message?: string };
  return String(summary ?? message ?? error).replaceAll(OWN, "");
}

let base: Environment | undefined;
const environmentsByNames = new WeakMap<Names, Map<string, Environment>>();

function environmentFor(variables: readonly CelVariable[], names: Names): Environment {
  const environments = environmentsByNames.get(names) ?? new Map<string, Environment>();
  environmentsByNames.set(names, environments);
  const known = environments.get(variables.join());
  if (known) return known;
  if (!base) {
    base = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true });
    addFunctions(base);
  }
  const environment = base.clone();
  for (const variable of variables) environment.registerVariable(variable, VARIABLE_TYPES[variable]);
  for (const name of names.all) environment.registerVariable(name, "dyn");
  environments.set(variables.join(), environment);
  return environment;
}

/** The library leaves these keys out of a map without a word. */
function checkLiteralKey({ op, args }: ASTNode): void {
  if (op !== "value" || (args !== "constructor" && args !== "prototype" && args !== "__proto__")) return;
  throw new Error(`A map in an expression can't have the key '${args}'. Use a list: x in ['${args}'].`);
}
