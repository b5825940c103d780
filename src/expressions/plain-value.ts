import { isBytes, isDate, isMap, isPromise, isRootPrototype, isSet } from "../realm.ts";

type Paths = readonly (readonly string[])[];

const KNOWN_TO_CEL: readonly unknown[] = [undefined, Object, Array, Map, Set, Date];

/** A field of a map, of a plain object or of an instance, whose getters count. */
export function fieldOf(value: unknown, name: string): unknown {
  if (isMap(value)) return value.get(name);
  if (!hasFields(value)) return undefined;
  const field = Object.hasOwn(value, name) || !(name in Object.prototype) ? Reflect.get(value, name) : undefined;
  return typeof field === "function" ? undefined : field;
}

/**
 * What lies on these paths, in types that CEL knows. It tells a type by `constructor`, so it can read neither an
 * instance of a class, nor a value from another realm, nor JSON with a key of that name.
 * Nothing off the paths is touched.
 */
export function plainValue(value: unknown, paths: Paths): unknown {
  if (!hasFields(value) || paths.some((path) => path.length === 0)) return whole(value, new Map());
  const names = [...new Set(paths.map(([name]) => name as string))];
  const fields = names.flatMap((name): [string, unknown][] => {
    const field = fieldOf(value, name);
    const below = paths.filter(([first]) => first === name).map((path) => path.slice(1));
    return field === undefined ? [] : [[name, plainValue(field, below)]];
  });
  return names.includes("constructor") ? new Map(fields) : Object.fromEntries(fields);
}

/** Whether CEL can read each value on the way down this path. `a || b` reports only one of two errors. */
export function isPlainAlong(variables: object, path: readonly string[]): boolean {
  let value: unknown = variables;
  return path.every((name) => {
    value = fieldOf(value, name);
    return typeof value !== "object" || value === null || KNOWN_TO_CEL.includes(value.constructor);
  });
}

function whole(value: unknown, copies: Map<object, unknown>): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (Array.isArray(value) || isSet(value)) {
    const list: unknown[] = [];
    copies.set(value, list);
    for (const item of value) list.push(whole(item, copies));
    return list;
  }
  if (isDate(value)) return new Date(value.getTime());
  if (isBytes(value)) return new Uint8Array(value);
  if (!hasFields(value)) return value;
  const map = new Map<unknown, unknown>();
  copies.set(value, map);
  const fields = isMap(value) ? value : namesOf(value).map((name) => [name, fieldOf(value, name)]);
  for (const [name, field] of fields) if (field !== undefined) map.set(name, whole(field, copies));
  return map;
}

function namesOf(value: object): string[] {
  const names = Object.keys(value);
  for (let type = Object.getPrototypeOf(value); type && !isRootPrototype(type); type = Object.getPrototypeOf(type)) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(type))) if (get) names.push(name);
  }
  return names;
}

/** A promise is left as it is, for CEL to refuse: read as a map, it would seem empty. */
function hasFields(value: unknown): value is object {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
  return !(isDate(value) || isSet(value) || isBytes(value) || isPromise(value));
}
