import type { ASTNode } from "@marcbachmann/cel-js";
import { compilePattern, OWN } from "./functions.ts";
import { shellParser } from "./shell/parser.ts";
import { clockIn, parseTimestamp, TIMESTAMP_FIELDS } from "./timestamps.ts";

const OPTIONAL_METHODS = ["hasValue", "value", "or", "orValue"];

/**
 * Points a call at our function where the library's own won't do. What the call is sure to need is tried now, so that
 * a bad pattern, date or zone is an error when the policy loads.
 */
export function redirectCall(node: ASTNode): void {
  if (node.op === ".?" || node.op === "[?]") makeOptional(node.args[0]);
  if (node.op !== "call" && node.op !== "rcall") return;
  const [name] = node.args;
  const values = node.op === "call" ? node.args[1] : node.args[2];
  const redirect = (tryOut?: (literal: string) => unknown): void => {
    node.args[0] = OWN + name;
    if (values[0]?.op === "value" && typeof values[0].args === "string") tryOut?.(values[0].args);
  };
  if (node.op === "call") {
    if (name === "timestamp") redirect(parseTimestamp);
    else if (name === "duration") redirect();
    else if (name === "commands") shellParser();
  } else if (name === "matches") redirect(compilePattern);
  else if (name === "getDayOfYear" || (Object.hasOwn(TIMESTAMP_FIELDS, name) && values.length > 0))
    redirect((zone) => clockIn(new Date(0), zone));
  else if (OPTIONAL_METHODS.includes(name)) makeOptional(node.args[1]);
}

/** In CEL's extension `list.last()` is an optional. Here it is one where it is used as one, and the item elsewhere. */
function makeOptional(node: ASTNode): void {
  if (node.op === "rcall" && (node.args[0] === "first" || node.args[0] === "last")) node.args[0] = OWN + node.args[0];
}
