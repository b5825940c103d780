import type { Definition, Evaluation } from "./names.ts";
import { plainValue } from "./plain-value.ts";

const EVALUATION = Symbol("evaluation");
const IS_RETRY = Symbol("is retry");

interface Scope {
  [EVALUATION]: Evaluation;
  [IS_RETRY]?: boolean;
  [variable: string]: unknown;
}

/** Adds getters for a policy's names to the variables of CEL. On a retry, values are put in types that it knows. */
export function celScope(
  variables: readonly string[],
  names: readonly Definition[],
  secretKeys: ReadonlySet<string>,
): (values: object, evaluation: Evaluation, isRetry: boolean) => object {
  const prototype = {};
  for (const definition of names) {
    const isKeySecret = secretKeys.has(definition.name);
    const read = (scope: Scope, key?: unknown): unknown => {
      const value = scope[EVALUATION].read(definition, key, isKeySecret);
      return scope[IS_RETRY] ? plainValue(value, [[]]) : value;
    };
    Object.defineProperty(prototype, definition.name, {
      get(this: Scope) {
        // CEL tells a map by its constructor, and asks it for an entry with `get`.
        return definition.form === "table" ? { constructor: Map, get: (key: unknown) => read(this, key) } : read(this);
      },
    });
  }
  return (values, evaluation, isRetry) => {
    const scope: Scope = Object.create(prototype);
    scope[EVALUATION] = evaluation;
    scope[IS_RETRY] = isRetry;
    for (const variable of variables) scope[variable] = Reflect.get(values, variable);
    return scope;
  };
}

/** The one argument of a function in a policy that has names. A key of several parts is `table[one][other]`. */
export function functionScope(
  variables: readonly string[],
  names: () => readonly Definition[],
): (evaluation: Evaluation) => object {
  let prototype: object | undefined;
  const build = (): object => {
    const built = {};
    const define = (name: string, read: (evaluation: Evaluation) => unknown): void => {
      Object.defineProperty(built, name, {
        get(this: Scope) {
          return read(this[EVALUATION]);
        },
      });
    };
    for (const variable of variables) {
      define(variable, (evaluation) => {
        evaluation.hasReadSecret ||= variable === "context";
        return Reflect.get(evaluation.variables, variable);
      });
    }
    for (const definition of names()) {
      define(definition.name, (evaluation) => {
        if (definition.form === "table") return tableFor(definition, evaluation, []);
        const value = evaluation.read(definition);
        return typeof value === "bigint" ? Number(value) : value;
      });
    }
    return built;
  };
  return (evaluation) => {
    prototype ??= build();
    return Object.assign(Object.create(prototype), { [EVALUATION]: evaluation });
  };
}

function tableFor(definition: Definition, evaluation: Evaluation, parts: readonly string[]): object {
  const refuse = (): never => {
    throw new Error(`${definition.name} is a table of facts, and can only be read as ${definition.name}[key]`);
  };
  const get = (_: object, part: string | symbol): unknown => {
    const key = [...parts, typeof part === "string" ? part : refuse()];
    if (key.length < (definition.keyLength ?? 1)) return tableFor(definition, evaluation, key);
    // JavaScript has turned a missing argument into this text.
    if (key.some((text) => text === "undefined" || text === "null" || text === "[object Object]"))
      throw new Error(`the key of ${definition.name} is missing`);
    // It has turned a number into text too, which a fix or a loader must get as it was.
    const given = Object.values(Reflect.get(evaluation.variables, "args") ?? {});
    const typed = key.map((text) => given.find((value) => typeof value !== "object" && String(value) === text) ?? text);
    return evaluation.read(definition, typed, evaluation.hasReadSecret);
  };
  return new Proxy({}, { get, has: refuse, ownKeys: refuse, getOwnPropertyDescriptor: refuse });
}
