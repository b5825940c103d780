import type { Expression } from "../expressions/expression.ts";
import type { Definition } from "../expressions/names.ts";
import type { Sections } from "./outline.ts";

/** A line for each fact and `let` that an expression quoted in `prompt` reads. */
export function explainNames({ rules, facts, finish }: Sections, prompt: string): string[] {
  const expressions = rules
    .filter(({ mode }) => mode === "enforce")
    .flatMap(({ when, mentions }) => [when, ...mentions.map(({ expression }) => expression)]);
  const quoted = [...expressions, finish.check].flatMap((expression) =>
    expression?.names.length && expression.shown && prompt.includes(expression.shown) ? expression.names : [],
  );
  const line = ({ name, form, formula, constant }: Definition): string => {
    if (form === "let") return `${name} = ${formula ? (formula as Expression).shown : JSON.stringify(constant)}`;
    return `${name}${form === "table" ? "[key]" : ""} comes from ${facts.get(name)?.describe()}.`;
  };
  return [...new Set(quoted)].map(line);
}
