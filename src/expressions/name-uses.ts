import type { ASTNode } from "@marcbachmann/cel-js";
import type { Definition, Names } from "./names.ts";
import { type Path, pathOf, visit } from "./paths.ts";

const MACROS = ["all", "exists", "exists_one", "map", "filter", "bind"];
/** Of these only the receiver is sure to be evaluated. */
const LAZY_METHODS = [...MACROS, "or", "orValue"];
const NONE: ReadonlySet<string> = new Set();

/** How an expression uses the names that its policy gives. */
export interface NameUses {
  /** Those that it names itself. */
  readonly own: readonly Definition[];
  /** What it reads of variables and facts, through each `let` too. */
  readonly paths: readonly Path[];
  readonly alias: Path | undefined;
  /** The tables that it looks up by a key which may come from `context`, or from a loaded value. */
  readonly secretKeys: ReadonlySet<string>;
}

/** @internal Throws if a table is used other than as `table[key]`: no expression may learn that an entry is absent. */
export function findNameUses(ast: ASTNode, variables: readonly string[], names: Names): NameUses {
  const isTable = (name: string): boolean => names.get(name)?.form === "table";
  const own = new Set<Definition>();
  const paths = new Map<string, Path>();
  const repeated = new Set<string>();
  const keys: [table: string, key: ASTNode][] = [];
  const enter = (node: ASTNode): boolean => {
    checkLoopVariable(node, names);
    const found = pathOf(node, true, isTable);
    if (!found) return true;
    const [root = ""] = found.path;
    const definition = names.get(root);
    if (definition) own.add(definition);
    if (definition?.form === "table") {
      keys.push([root, checkKey(definition, found.key)]);
      visit(found.key, enter);
    }
    if (definition || variables.includes(root))
      for (const path of expand(found.path, definition)) {
        const id = JSON.stringify(path);
        if (paths.has(id)) repeated.add(id);
        paths.set(id, path);
      }
    return false;
  };
  visit(ast, enter);

  const isSecret = (name: string): boolean => name === "context" || names.get(name)?.isSecret === true;
  const readsSecret = namesIn(ast).some(isSecret);
  // What a loop's variable holds is not traced.
  const mayBeSecret = (name: string): boolean =>
    isSecret(name) || (readsSecret && !variables.includes(name) && !names.get(name));
  const whole = pathOf(ast, false, isTable)?.path;
  const through = whole && names.get(whole[0] as string);
  const alias = through?.form === "let" ? whole && throughAlias(whole, through) : whole;
  return {
    own: [...own],
    paths: [...paths.values()],
    // A key that reads the same path needs all of it, whatever is read of the value.
    alias: repeated.has(JSON.stringify(alias)) ? undefined : alias,
    secretKeys: new Set(keys.flatMap(([table, key]) => (namesIn(key).some(mayBeSecret) ? table : []))),
  };
}

function throughAlias([, ...fields]: Path, { formula }: Definition): Path | undefined {
  return formula?.alias && [...formula.alias, ...fields];
}

function expand(path: Path, definition: Definition | undefined): readonly Path[] {
  if (definition?.form !== "let") return [path];
  const { formula } = definition;
  const aliased = throughAlias(path, definition);
  if (!formula || !aliased) return formula?.paths ?? [];
  const alias = JSON.stringify(formula.alias);
  return [aliased, ...formula.paths.filter((other) => JSON.stringify(other) !== alias)];
}

function namesIn(node: ASTNode): string[] {
  const found: string[] = [];
  visit(node, (inner) => {
    if (inner.op === "id") found.push(inner.args);
    return true;
  });
  return found;
}

function checkKey({ name, keyLength }: Definition, key: ASTNode | undefined): ASTNode {
  if (!key) {
    throw new Error(
      `\`${name}\` is a table of facts, and can only be read as ${name}[key]. An expression can't list it, or ask whether an entry is there: a missing one refuses the call.`,
    );
  }
  const length = key.op === "list" ? key.args.length : key.op === "value" ? 1 : undefined;
  if (length === undefined || keyLength === undefined || length === keyLength) return key;
  const shape = keyLength === 1 ? "one value" : `a list of ${keyLength} values`;
  throw new Error(`The key of \`${name}\` is ${shape}.`);
}

function checkLoopVariable(node: ASTNode, names: Names): void {
  const variable = node.op === "rcall" && MACROS.includes(node.args[0]) ? node.args[2][0] : undefined;
  if (variable?.op === "id" && names.all.includes(variable.args))
    throw new Error(`The variable \`${variable.args}\` hides the policy's own name. Choose another.`);
}

/** @internal The facts without which an expression can't give `value`, or any value. */
export function factsNeeded(node: ASTNode, value: boolean | undefined, names: Names): ReadonlySet<string> {
  const of = (inner: ASTNode, wanted?: boolean): ReadonlySet<string> => factsNeeded(inner, wanted, names);
  const either = (...sets: ReadonlySet<string>[]): Set<string> => new Set(sets.flatMap((set) => [...set]));
  const both = (one: ReadonlySet<string>, other: ReadonlySet<string>): Set<string> =>
    new Set([...one].filter((name) => other.has(name)));
  switch (node.op) {
    case "id": {
      const definition = names.get(node.args);
      if (!definition) return NONE;
      return definition.form === "let" ? (definition.formula?.factsNeededFor(value) ?? NONE) : new Set([node.args]);
    }
    case "!_":
      return of(node.args, value === undefined ? undefined : !value);
    case "&&":
    case "||":
      return (value === (node.op === "&&") ? either : both)(of(node.args[0], value), of(node.args[1], value));
    case "?:":
      return either(of(node.args[0]), both(of(node.args[1], value), of(node.args[2], value)));
    default: {
      if (node.op === "rcall" && LAZY_METHODS.includes(node.args[0])) return of(node.args[1]);
      const parts: ReadonlySet<string>[] = [];
      visit(node.args, (inner) => parts.push(of(inner)) < 0);
      return either(...parts);
    }
  }
}
