import type { Expression, Variables } from "../expressions/expression.ts";
import type { Call } from "./call.ts";
import type { FinishedCall } from "./prior.ts";

/**
 * What an expression sees of a call: with `output` once the call has finished, or beside an earlier call, `prior`.
 * A call alone is its own variables.
 */
export function variablesFor(
  expression: Pick<Expression, "readsResult">,
  call: Call,
  { output, prior }: { readonly output?: FinishedCall; readonly prior?: FinishedCall },
): Variables {
  if (prior) return { ...call, prior: prior.seenBy(expression) };
  return { ...call, text: output?.text, result: expression.readsResult ? output?.result : undefined };
}
