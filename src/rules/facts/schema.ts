import { z } from "zod";
import type { Variable } from "../../expressions/cel.ts";
import { argumentNames, duration, expression, scope, toolPattern, toolPatterns } from "../schemas.ts";

const SOURCE_VARIABLES: readonly Variable[] = ["tool", "args", "text", "result", "item"];

const reading = {
  key: z
    .union([argumentNames, z.strictObject({ value: expression(SOURCE_VARIABLES, "key") })])
    .optional()
    .describe("Makes it a table. A name is the item's field under `each`, else an argument, else the result's field."),
  value: expression(SOURCE_VARIABLES, "any").optional().describe("What to keep. Default: `result`, or `item`."),
  each: expression(SOURCE_VARIABLES.slice(0, -1), "list").optional().describe("A list: one entry for each `item`."),
  when: expression(SOURCE_VARIABLES, "boolean").optional().describe("Only successes for which this is true count."),
};
const source = z.union([toolPattern, z.strictObject({ tool: toolPatterns, ...reading })]);

/** Each source of a fact, by the key that tells it. */
export const FACT_SCHEMAS = {
  from: z.strictObject({
    from: z
      .union([source, z.array(source).min(1)])
      .describe("The tools whose latest success gives it. Name the lookup first, then the tools that change it."),
    ...reading,
    scope: scope.default("conversation"),
    maxAge: duration.optional().describe("An entry older than this is void."),
    until: toolPatterns.optional().describe("A call of these tools voids the entry, unless it fails."),
    keep: z.literal("first").optional().describe("For a single value: the first stands, and nothing voids it."),
  }),
  load: z.strictObject({
    load: z.literal(true).describe("The application's function gives it: pass that in the host's `facts` option."),
    key: argumentNames.optional().describe("Makes it a table. A name for each part of the key."),
    maxAge: duration.optional().describe("Keep a value this long. Default: for one step."),
  }),
  said: z.strictObject({
    said: expression(["text"], "boolean").describe("True once a message of the user's, `text`, has met this."),
    scope: scope.default("conversation"),
  }),
};

export const NAME = /^[A-Za-z_]\w*$/;

export const factsSchema = z
  .record(z.string().regex(NAME), z.union(Object.values(FACT_SCHEMAS)))
  .describe("Named values that expressions can read: from tools, from the application, or from what the user said.");

export const letSchema = z
  .record(z.string().regex(NAME), z.unknown())
  .describe("Named expressions. Text is CEL, and any other value is a constant.");
