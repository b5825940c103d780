import { VALUES } from "../expressions/unmet.ts";
import { compiled, type Policy } from "./policy.ts";

const IN_ITS_PLACE = "[the policy's condition]";

/** A message of the policy's, for a reader who is not to see its CEL. */
export function withoutExpressions(policy: Policy, message: string): string {
  const expressions = compiled(policy).mentions.flatMap(({ expression }) => expression ?? []);
  const clauses = expressions.flatMap((expression) => expression.clauses.map(({ condition }) => condition));
  const quoted = [...expressions, ...clauses].flatMap(({ shown }) => shown ?? []);
  return (
    quoted
      // A bare `true` or `3` gives nothing away, and may stand in the message for another reason.
      .filter((source) => /\W/.test(source) && Number.isNaN(Number(source)) && message.includes(source))
      .sort((a, b) => b.length - a.length)
      .reduce((text, source) => text.replaceAll(source, IN_ITS_PLACE), message.replace(VALUES, ""))
  );
}
