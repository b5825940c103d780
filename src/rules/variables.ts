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
  // Written out, since a spread here is a twentieth of an audit.
  const { tool, args, context, now, annotations, facts } = call;
  if (prior) return { tool, args, context, now, annotations, facts, prior: prior.seenBy(expression) };
  const result = expression.readsResult ? output?.result : undefined;
  return { tool, args, context, now, annotations, facts, text: output?.text, result };
}
