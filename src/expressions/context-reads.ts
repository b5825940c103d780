import { isBytes, isDate, isMap, isPromise, isSet } from "../realm.ts";

export type ContextPath = readonly string[];

/** A function may look keys up by an argument, so the list can't be left to grow with them. */
const MAX_PATHS = 200;

/**
 * Learns which paths of `context` a function reads, by running it once more on a stand-in that notes them. The run that
 * decides gets the real context, since a stand-in is not the same object.
 */
export class ContextReads {
  readonly #paths = new Map<string, ContextPath>();

  /** The latest last. */
  get paths(): ContextPath[] {
    return [...this.#paths.values()];
  }

  observe<Variables extends { readonly context?: object }>(
    run: (variables: Variables) => unknown,
    variables: Variables,
  ): void {
    const { context } = variables;
    if (!context) return;
    const reached: ContextPath[] = [];
    const whole: ContextPath[] = [];
    const watch = (value: object, path: ContextPath): object =>
      new Proxy(
        {},
        {
          get(_, key) {
            const field: unknown = Reflect.get(value, key);
            if (typeof key === "symbol") return field;
            reached.push([...path, key]);
            if (typeof field === "function") return field.bind(value);
            return hasFields(field) ? watch(field, [...path, key]) : field;
          },
          has(_, key) {
            reached.push([...path, String(key)]);
            return Reflect.has(value, key);
          },
          ownKeys() {
            whole.push(path);
            return Reflect.ownKeys(value);
          },
          getOwnPropertyDescriptor(_, key) {
            reached.push([...path, String(key)]);
            const descriptor = Reflect.getOwnPropertyDescriptor(value, key);
            return descriptor && { ...descriptor, configurable: true };
          },
          getPrototypeOf: () => Reflect.getPrototypeOf(value),
        },
      );
    const standIn = watch(context, []);
    try {
      run(new Proxy(variables, { get: (all, key) => (key === "context" ? standIn : Reflect.get(all, key)) }));
    } catch {
      // What it read before it threw is what a replay needs.
    }
    const ends = reached.filter((path) => !reached.some((other) => other.length > path.length && covers(path, other)));
    for (const path of [...whole, ...ends]) this.#add(path);
  }

  #add(path: ContextPath): void {
    const key = JSON.stringify(path);
    this.#paths.delete(key);
    this.#paths.set(key, path);
    if (this.#paths.size > MAX_PATHS) this.#paths.delete(this.#paths.keys().next().value as string);
  }
}

/** Whether the value at `path` holds that at `other`. */
export function covers(path: ContextPath, other: ContextPath): boolean {
  return path.every((name, index) => other[index] === name);
}

function hasFields(value: unknown): value is object {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
  return ![isMap, isSet, isDate, isBytes, isPromise].some((isKind) => isKind(value));
}
