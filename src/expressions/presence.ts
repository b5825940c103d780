// The library answers "absent" for a field of a text, and for one whose value it can't read. Either would switch a rule
// off, so `has()` and optional fields are evaluated here. This is the one file that uses the library's private names.

import { type ASTNode, Optional } from "@marcbachmann/cel-js";
import { isMap, isPlainObject, isSet } from "../realm.ts";

interface Evaluator {
  run(node: ASTNode, scope: unknown): unknown;
  /** Throws for a value that CEL can't read. */
  debugType(value: unknown): unknown;
}

interface Checker {
  check(node: ASTNode, scope: unknown): unknown;
  getType(name: string): unknown;
}

interface Internals {
  setMeta(key: "macro" | "evaluate", value: unknown): void;
  readonly checkedType?: { readonly kind: string };
}

const internals = (node: ASTNode): Internals => node as unknown as Internals;

/** Before the type check. */
export function takeOverHas(node: ASTNode): void {
  const field = node.op === "call" && node.args[0] === "has" && node.args[1].length === 1 ? node.args[1][0] : undefined;
  if (field?.op !== ".") return;
  const [owner, name] = field.args;
  internals(node).setMeta("macro", {
    typeCheck(checker: Checker, _: unknown, scope: unknown): unknown {
      checker.check(owner, scope);
      return checker.getType("bool");
    },
    evaluate(evaluator: Evaluator, _: unknown, scope: unknown): boolean {
      const value = evaluator.run(owner, scope);
      if (value === null) throw new Error(`has() asked for ${name} of null, which is not a map`);
      return lookUp(evaluator, value, name) !== undefined;
    },
  });
}

/** After the type check, which tells that in `a.?b.c` the `c` is optional too. */
export function takeOverOptionalField(node: ASTNode): void {
  if (node.op !== "." && node.op !== ".?" && node.op !== "[]" && node.op !== "[?]") return;
  const [owner, member] = node.args;
  if (!node.op.includes("?") && internals(owner).checkedType?.kind !== "optional") return;
  internals(node).setMeta("evaluate", (evaluator: Evaluator, _: unknown, scope: unknown): Optional => {
    const value = evaluator.run(owner, scope);
    const found = lookUp(evaluator, value, typeof member === "string" ? member : evaluator.run(member, scope));
    if (found !== undefined) evaluator.debugType(found);
    return Optional.of(found);
  });
}

function lookUp(evaluator: Evaluator, owner: unknown, key: unknown): unknown {
  const value: unknown = owner instanceof Optional ? owner.orValue(null) : owner;
  if (value === null) return undefined;
  evaluator.debugType(value);
  if (isMap(value)) return value.get(key);
  if (isPlainObject(value)) return Object.hasOwn(value, String(key)) ? value[String(key)] : undefined;
  const isIndex = typeof key === "bigint" || Number.isInteger(key);
  if (isIndex && (Array.isArray(value) || isSet(value))) return (isSet(value) ? [...value] : value)[Number(key)];
  throw new Error(`asked for ${String(key)} of a value that is not a map`);
}
