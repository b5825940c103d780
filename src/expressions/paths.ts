import type { ASTNode } from "@marcbachmann/cel-js";

/** A variable or a name, with the fields that follow it: `["prior", "args", "id"]`. A table's key is left out. */
export type Path = readonly string[];

/** @internal */
export interface FoundPath {
  readonly path: Path;
  /** The expression in the brackets, if the path starts at a table. */
  readonly key?: ASTNode | undefined;
}

/** @internal */
export function pathOf(node: ASTNode, optionalToo: boolean, isTable: (name: string) => boolean): FoundPath | undefined {
  if (node.op === "id") return { path: [node.args] };
  if (node.op !== "." && node.op !== "[]" && node.op !== ".?" && node.op !== "[?]") return undefined;
  if (!optionalToo && node.op.includes("?")) return undefined;
  const [parent, member] = node.args;
  if (node.op === "[]" && parent.op === "id" && isTable(parent.args)) return { path: [parent.args], key: node.args[1] };
  const field = typeof member === "string" ? member : member.op === "value" ? member.args : undefined;
  const found = typeof field === "string" ? pathOf(parent, optionalToo, isTable) : undefined;
  return found && { ...found, path: [...found.path, field as string] };
}

/** @internal Walks down from each node for which `enter` is true. */
export function visit(value: unknown, enter: (node: ASTNode) => boolean): void {
  if (Array.isArray(value)) for (const item of value) visit(item, enter);
  else if (typeof value === "object" && value !== null && "op" in value && enter(value as ASTNode)) {
    visit((value as ASTNode).args, enter);
  }
}
