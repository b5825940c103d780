import { type ASTNode, Environment, type ParseResult } from "@marcbachmann/cel-js";
import { nearest } from "../documents/nearest.ts";
import { isDate } from "../realm.ts";
import { addFunctions, OWN } from "./functions.ts";
import { fieldOf, isPlainAlong, plainValue } from "./plain-value.ts";
import { takeOverHas, takeOverOptionalField } from "./presence.ts";
import { redirectCall } from "./redirect-calls.ts";

export type Variable = "tool" | "args" | "context" | "now" | "annotations" | "prior" | "text" | "result";
export type ValueType = "boolean" | "number" | "key";

const VARIABLE_TYPES: Record<Variable, string> = {
  tool: "string",
  args: "map",
  context: "map",
  now: "google.protobuf.Timestamp",
  annotations: "map",
  prior: "map",
  text: "string",
  result: "dyn",
};
const PRIOR_FIELDS = ["tool", "args", "text", "result"];
const FITTING_TYPES: Record<ValueType, RegExp> = {
  boolean: /^(bool|dyn)$/,
  number: /^(int|uint|double|dyn)$/,
  key: /^(string|int|uint|double|bool|dyn|list.*)$/,
};

export interface CelProgram {
  readonly run: (variables: object) => unknown;
  /** Each variable it reads, with the fields that follow it: `["prior", "args", "id"]`. */
  readonly paths: readonly (readonly string[])[];
  /** Set when the whole expression is one such path. */
  readonly path: readonly string[] | undefined;
}

/** Parses and type-checks. Throws an error whose message says what to mend. */
export function compileCel(source: string, variables: readonly Variable[], type: ValueType): CelProgram {
  const program = parse(source, variables);
  const paths: string[][] = [];
  visit(program.ast, (node) => {
    redirectCall(node);
    takeOverHas(node);
    if (node.op === "map") for (const [key] of node.args) checkLiteralKey(key);
    const path = pathOf(node, true);
    if (path && variables.includes(path[0] as Variable)) paths.push(path);
    return path === undefined;
  });
  for (const [root, field] of paths) {
    if (root !== "prior" || field === undefined || PRIOR_FIELDS.includes(field)) continue;
    throw new Error(`\`prior\` has no \`${field}\`: it has tool, args, text and result, as in prior.result.${field}.`);
  }
  const checked = program.check();
  if (checked.error) throw new Error(explain(checked.error, variables));
  if (!FITTING_TYPES[type].test(checked.type ?? "dyn")) {
    const wanted = { boolean: "true or false", number: "a number", key: "a string, number or boolean" }[type];
    throw new Error(`This expression gives a ${checked.type}, and must give ${wanted}.`);
  }
  visit(program.ast, (node) => {
    takeOverOptionalField(node);
    return true;
  });
  const contextPaths = paths.filter(([root]) => root === "context");
  const run = (values: object): unknown => {
    for (const path of contextPaths) checkComparable(values, path);
    try {
      return program(values);
    } catch (error) {
      // Nearly all values are plain already, so they are copied only once CEL has refused one.
      if (!celMessage(error).startsWith("Unsupported type") && paths.every((path) => isPlainAlong(values, path)))
        throw error;
      return program(plainValue(values, paths) as object);
    }
  };
  return { run, paths, path: pathOf(program.ast, false) };
}

/** Every comparison with NaN is false, which in a `when` would switch the rule off. */
function checkComparable(values: object, path: readonly string[]): void {
  let value: unknown = values;
  for (const name of path) value = fieldOf(value, name);
  if (Number.isNaN(isDate(value) ? value.getTime() : value)) throw new Error(`${path.join(".")} is ${value}`);
}

function parse(source: string, variables: readonly Variable[]): ParseResult {
  try {
    return environmentFor(variables).parse(source);
  } catch (error) {
    throw new Error(`This is not valid CEL: ${celMessage(error)}.${syntaxHint(source)}`);
  }
}

function syntaxHint(source: string): string {
  if (/===|!==/.test(source)) return " Compare with == or !=.";
  if (/[^=!<>]=[^=]/.test(source)) return " Compare with ==.";
  return /\b(and|or|not)\b/i.test(source) ? " Write &&, || and ! for and, or and not." : "";
}

function explain(error: Error & { code: string }, variables: readonly Variable[]): string {
  const message = celMessage(error);
  if (error.code !== "unknown_variable") return `${message}.`;
  const name = message.split(" ").at(-1) ?? "";
  const guess = nearest(name, [...variables, "true", "false"]);
  const hint = guess ? ` Did you mean \`${guess}\`?` : "";
  return `There is no \`${name}\` here: this expression sees ${variables.join(", ")}.${hint}`;
}

export function celMessage(error: unknown): string {
  const { summary, message } = Object(error) as { summary?: string; message?: string };
  return String(summary ?? message ?? error).replaceAll(OWN, "");
}

let base: Environment | undefined;
const environments = new Map<string, Environment>();

function environmentFor(variables: readonly Variable[]): Environment {
  const known = environments.get(variables.join());
  if (known) return known;
  if (!base) {
    base = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true });
    addFunctions(base);
  }
  const environment = base.clone();
  for (const variable of variables) environment.registerVariable(variable, VARIABLE_TYPES[variable]);
  environments.set(variables.join(), environment);
  return environment;
}

/** The library leaves these keys out of a map without a word. */
function checkLiteralKey({ op, args }: ASTNode): void {
  if (op !== "value" || (args !== "constructor" && args !== "prototype" && args !== "__proto__")) return;
  throw new Error(`A map in an expression can't have the key '${args}'. Use a list: x in ['${args}'].`);
}

function pathOf(node: ASTNode, optionalToo: boolean): string[] | undefined {
  if (node.op === "id") return [node.args];
  if (node.op !== "." && node.op !== "[]" && node.op !== ".?" && node.op !== "[?]") return undefined;
  if (!optionalToo && node.op.includes("?")) return undefined;
  const [parent, member] = node.args;
  const field = typeof member === "string" ? member : member.op === "value" ? member.args : undefined;
  const path = pathOf(parent, optionalToo);
  return path && typeof field === "string" ? [...path, field] : undefined;
}

function visit(value: unknown, enter: (node: ASTNode) => boolean): void {
  if (Array.isArray(value)) for (const item of value) visit(item, enter);
  else if (typeof value === "object" && value !== null && "op" in value && enter(value as ASTNode)) {
    visit((value as ASTNode).args, enter);
  }
}
