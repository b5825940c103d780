import { z } from "zod";
import type { ValueType, Variable } from "../expressions/cel.ts";
import { DURATION, parseDuration } from "../expressions/duration.ts";
import { Expression, type Variables } from "../expressions/expression.ts";
import { type Names, NO_NAMES } from "../expressions/names.ts";
import { errorMessage, isRecord } from "../json.ts";

export const CALL_VARIABLES: readonly Variable[] = ["tool", "args", "context", "now", "annotations"];
/** For what is worked out only when a call is judged, and may read facts. */
export const JUDGED_VARIABLES: readonly Variable[] = [...CALL_VARIABLES, "facts"];
export const FINISHED_VARIABLES: readonly Variable[] = [...CALL_VARIABLES, "text", "result"];
export const PRIOR_VARIABLES: readonly Variable[] = ["prior", "context"];

const MAX_EXPRESSION_LENGTH = 10_000;

export const text = z.string().trim().min(1);

export const toolPattern = text.regex(
  /^[^?[\]{}|,!\s]*$/,
  "A tool is one name, or a glob whose only wildcard is *. Write several as a list: [a, b].",
);

function oneOrMore(item: z.ZodString): z.ZodType<string[], string | string[]> {
  return z.union([item, z.array(item).min(1)]).transform((written) => [written].flat());
}

export const toolPatterns = oneOrMore(toolPattern);
export const argumentNames = oneOrMore(text);
export const scope = z.enum(["conversation", "turn"]);

const DURATION_HELP = "Write a duration such as 30s, 5m, 2h or 1d.";

export const duration = z
  .string(DURATION_HELP)
  .regex(DURATION, DURATION_HELP)
  .transform(parseDuration)
  .refine((milliseconds) => milliseconds > 0, "A duration must be more than zero.");

/** A schema can't be handed anything while it parses, so the policy's names wait here. */
let namesInScope = NO_NAMES;

/** The expressions that `compile` reads may use these names. */
export function withNames<Result>(names: Names, compile: () => Result): Result {
  const outer = namesInScope;
  namesInScope = names;
  try {
    return compile();
  } finally {
    namesInScope = outer;
  }
}

/** CEL or a function, compiled as it is read. With `isTextOnly`, a bare number or boolean does not stand for itself. */
export function expression(variables: readonly Variable[], type: ValueType, isTextOnly = false): z.ZodType<Expression> {
  return z
    .unknown()
    .meta({ type: isTextOnly ? "string" : ["string", type === "number" ? "number" : "boolean"] })
    .transform((written, { issues }) => {
      if (isTextOnly && typeof written !== "string" && typeof written !== "function") {
        issues.push({ code: "invalid_type", expected: "string", input: written });
        return z.NEVER;
      }
      try {
        return new Expression(asExpression(written), variables, type, namesInScope);
      } catch (error) {
        issues.push({ code: "custom", input: written, message: errorMessage(error) });
        return z.NEVER;
      }
    });
}

function asExpression(written: unknown): string | ((variables: Variables) => unknown) {
  if (written === undefined) throw new Error("This key is required.");
  if (typeof written === "boolean" || typeof written === "number") return String(written);
  if (typeof written === "function") {
    if (written.constructor.name !== "AsyncFunction") return written as (variables: Variables) => unknown;
    throw new Error("A function in a policy must be synchronous. Fetch the value first, and pass it in `context`.");
  }
  if (typeof written !== "string" || written.trim() === "") throw new Error("Expected an expression, as text.");
  if (written.length <= MAX_EXPRESSION_LENGTH) return written;
  throw new Error(`This expression is longer than the limit of ${MAX_EXPRESSION_LENGTH} characters.`);
}

export const same = z.union([
  argumentNames,
  z.strictObject({ value: expression(CALL_VARIABLES, "key"), as: expression(PRIOR_VARIABLES, "key") }),
]);

/** `kind: tool`, or `kind: { tool, ... }`. A bare list could mean all or any, so it is an error that shows both. */
export function toolOrOptions<Options extends z.ZodObject>(
  kind: string,
  options: Options,
): z.ZodType<z.output<Options>> {
  const bareList = z
    .array(z.unknown())
    .meta({ not: {} })
    .transform((list, { issues }) => {
      const [one = "a", other = "b"] = list.map(asWritten);
      const tools = list.flatMap((item) => (isRecord(item) ? (item.tool ?? []) : item));
      const all = `write one rule each: \`${kind}: ${one}\` and \`${kind}: ${other}\``;
      const any = `\`${kind}: { tool: ${asWritten(tools)} }\``;
      issues.push({
        code: "custom",
        input: list,
        message: `A list could mean all or any. For all, ${all}. For any, write ${any}.`,
      });
      return z.NEVER;
    });
  const bareTool = toolPattern.transform((tool) => options.parse({ tool }));
  return z.union(
    [bareTool, options, bareList],
    `Expected a tool's name, or a map such as \`${kind}: { tool: lookup }\`.`,
  ) as z.ZodType<z.output<Options>>;
}

/** A value in YAML's inline form, for a message. */
function asWritten(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(asWritten).join(", ")}]`;
  if (typeof value === "string") return /^[\w.-]+$/.test(value) ? value : JSON.stringify(value);
  if (!isRecord(value)) return typeof value === "function" ? "..." : String(value);
  const entries = Object.entries(value).map(([key, item]) => `${key}: ${asWritten(item)}`);
  return `{ ${entries.join(", ")} }`;
}
