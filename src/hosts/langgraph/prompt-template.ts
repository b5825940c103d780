import { nearest } from "../../documents/nearest.ts";
import { SetupError } from "../../errors.ts";
import { isDate } from "../../realm.ts";

// `{{name}}` is the text `{name}`. Braces around anything but a name, as in a JSON sample, are text too.
const TOKEN = /\{(\{\s*[\p{L}_][\p{L}\p{N}_.-]*\s*\})\}|\{\s*([\p{L}_][\p{L}\p{N}_.-]*)\s*\}/gu;

interface TemplateOptions {
  /** What an error calls the template. */
  readonly label?: string;
  /** Braces round any other name stay as they are. Default: every name is a placeholder. */
  readonly isPlaceholder?: (name: string) => boolean;
}

/** Fills `{name}` placeholders in one pass, so braces in a value stay text. Throws if any value is missing. */
export function fillTemplate(
  template: string,
  values: Readonly<Record<string, unknown>>,
  { label = "prompt", isPlaceholder = () => true }: TemplateOptions = {},
): string {
  const textOf = (name: string) => (Object.hasOwn(values, name) ? toText(values[name]) : "");
  const names = new Set([...template.matchAll(TOKEN)].flatMap(([, , name]) => name ?? []));
  const missing = [...names].filter((name) => isPlaceholder(name) && textOf(name).trim() === "");
  if (missing.length > 0) throw missingValues(label, missing, Object.keys(values));
  return template.replace(TOKEN, (token, escaped: string | undefined, name: string) => {
    if (escaped !== undefined) return isPlaceholder(escaped.slice(1, -1).trim()) ? escaped : token;
    return isPlaceholder(name) ? textOf(name) : token;
  });
}

function toText(value: unknown): string {
  if (value === undefined || value === null || Number.isNaN(value) || typeof value === "function") return "";
  if (isDate(value)) return value.toJSON() ?? "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function missingValues(label: string, missing: string[], known: string[]): Error {
  const listed = missing.map((name) => {
    const near = known.includes(name) ? undefined : nearest(name, known);
    return near ? `{${name}} (did you mean {${near}}?)` : `{${name}}`;
  });
  return new SetupError(
    `The ${label} has no value for ${listed.join(", ")}. Set each in the graph's state before this node runs, ` +
      "or write {{name}} for the text {name}.",
  );
}
