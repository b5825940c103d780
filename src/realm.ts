// `instanceof` is false of a value from another realm: an edge runtime, `vm`, Jest. The tag of a built-in is the same in all.

function hasTag(value: unknown, tag: string): boolean {
  return typeof value === "object" && Object.prototype.toString.call(value) === tag;
}

export function isDate(value: unknown): value is Date {
  return hasTag(value, "[object Date]");
}

export function isMap(value: unknown): value is Map<unknown, unknown> {
  return hasTag(value, "[object Map]");
}

export function isSet(value: unknown): value is Set<unknown> {
  return hasTag(value, "[object Set]");
}

export function isBytes(value: unknown): value is Uint8Array {
  return hasTag(value, "[object Uint8Array]");
}

export function isUrl(value: unknown): value is URL {
  return hasTag(value, "[object URL]");
}

export function isPromise<Value>(value: Promise<Value> | Value): value is Promise<Value> {
  return hasTag(value, "[object Promise]");
}

/** A subclass may have a tag of its own, as `DOMException` has. */
export function isError(value: unknown): value is Error {
  return value instanceof Error || hasTag(value, "[object Error]") || hasTag(value, "[object DOMException]");
}

/** An object that is no instance of a class. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: object | null = Object.getPrototypeOf(value);
  return prototype === null || isRootPrototype(prototype);
}

/** Whether it is some realm's `Object.prototype`. */
export function isRootPrototype(prototype: object): boolean {
  return Object.getPrototypeOf(prototype) === null && Object.hasOwn(prototype, "isPrototypeOf");
}
