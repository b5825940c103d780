/** For a proxy's `get`. A method is bound to the target, since it may use private fields, which the proxy lacks. */
export function boundMember(target: object, key: PropertyKey): unknown {
  const member: unknown = Reflect.get(target, key);
  return typeof member === "function" && key !== "constructor" ? member.bind(target) : member;
}
