import type { ASTNode } from "@marcbachmann/cel-js";

/** The text of one side of an expression's outermost `&&`s, and of the values that it compares. */
export interface ClauseSource {
  readonly condition: string;
  readonly operands: readonly string[];
}

const COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "in"];
/** Their arguments mean nothing outside them. */
const MACROS = ["all", "exists", "exists_one", "bind"];
/** A string, a comment or a bracket. */
const TOKEN = /[rR]('''|"""|'|").*?\1|('''|"""|'|")(?:\\.|[^\\])*?\2|\/\/[^\n]*|[()]/gs;

/** @internal */
export function splitClauses(source: string, ast: ASTNode): ClauseSource[] {
  if (ast.op === "&&") return ast.args.flatMap((side) => splitClauses(source, side));
  const operands = operandsOf(ast).map((operand) => textOf(source, operand));
  return [{ condition: textOf(source, ast), operands: [...new Set(operands)] }];
}

function operandsOf(node: ASTNode): readonly ASTNode[] {
  if (node.op === "&&" || node.op === "||" || node.op === "?:") return node.args.flatMap(operandsOf);
  if (node.op === "!_") return operandsOf(node.args);
  if (node.op === "call") return node.args[0] === "has" ? [] : node.args[1];
  if (node.op === "rcall") return MACROS.includes(node.args[0]) ? [node.args[1]] : [node.args[1], ...node.args[2]];
  return COMPARISONS.includes(node.op) ? (node.args as ASTNode[]) : [];
}

/** A node's range leaves out the brackets at its ends. */
function textOf(source: string, { start, end }: ASTNode): string {
  let [depth, lowest] = [0, 0];
  const text = source.slice(start, end).replace(TOKEN, (token) => {
    depth += Number(token === "(") - Number(token === ")");
    lowest = Math.min(lowest, depth);
    return token.startsWith("//") ? "" : token;
  });
  return "(".repeat(-lowest) + text + ")".repeat(depth - lowest);
}
