import { z } from "zod";
import { compilePattern } from "../expressions/functions.ts";
import { errorMessage } from "../json.ts";
import { factsSchema, letSchema } from "../rules/facts/schema.ts";
import { KINDS } from "../rules/kinds.ts";
import { expression, FINISHED_VARIABLES, JUDGED_VARIABLES, text, toolPattern, toolPatterns } from "../rules/schemas.ts";
import { callsSchema } from "./compile-calls.ts";
import { findStrayHints } from "./think-tool.ts";

const positive = z.int().min(1);
const outcomeExpression = expression(FINISHED_VARIABLES, "boolean");

export const RULE_ID = /^[A-Za-z][\w-]*$/;

export const thinkSchema = z
  .strictObject({
    tool: text.regex(/^[\w-]+$/, "A tool's name is made of letters, digits, - and _.").default("think"),
    sections: z
      .union([z.literal(true), z.array(text).min(1)])
      .optional()
      .describe("One string for each name. `true` means seven standard parts."),
    description: text.optional().describe("What the model is told about the tool, in place of the standard text."),
    hints: z
      .record(z.string(), text.optional())
      .optional()
      .describe("What to write in each section, by its name. Without `sections`, the only one is `thought`."),
    maxInARow: positive.optional().describe("Thoughts in a row before the next is refused. Default: 3."),
    echo: z.boolean().default(false).describe("Return the thought itself, not an acknowledgement."),
  })
  .superRefine((think, context) => {
    for (const { section, message } of findStrayHints(think)) {
      context.addIssue({ code: "custom", path: ["hints", section], message });
    }
  });

const signalValue = z.string('Expected text. Put a value such as "YES", "true" or "1" in quotes.').trim().min(1);

const pattern = z
  .string()
  .min(1)
  .transform((source, { issues }) => {
    try {
      const compiled = compilePattern(source);
      return (text: string): boolean => compiled.matcher(text).find();
    } catch (error) {
      issues.push({ code: "custom", input: source, message: `This is no RE2 pattern: ${errorMessage(error)}.` });
      return z.NEVER;
    }
  });

const finishSchema = z.strictObject({
  requires: toolPatterns.optional().describe("Each of these tools must have succeeded in the turn."),
  signal: z
    .strictObject({
      marker: text,
      values: z.array(signalValue).min(1),
      required: z.boolean().default(true),
      at: z.literal("start").optional(),
    })
    .optional()
    .describe("A stop signal, such as FINAL PREDICTION: YES."),
  table: z
    .literal([true, "end"])
    .optional()
    .describe("The report holds a Markdown table: anywhere, or as its last block."),
  check: expression(["text", "context", "now", "facts"], "boolean")
    .optional()
    .describe("Must be true of the answer's `text`."),
  claims: z
    .record(toolPattern, pattern)
    .optional()
    .describe("For each tool, an RE2 pattern. An answer that matches is sent back unless that tool has succeeded."),
  terminal: toolPatterns.optional().describe("A success of one of these tools ends the turn."),
  maxSteps: positive.optional().describe("Steps with calls before the turn is capped."),
  maxRefusals: positive
    .optional()
    .describe("Steps in a row with every call refused before the turn is capped. Default: 5."),
  retries: z.int().min(0).optional().describe("How often the model may be sent back in one turn. Default: 2."),
});

const selectSchema = z.strictObject({
  groups: z.record(z.string(), z.strictObject({ about: text, tools: toolPatterns })).optional(),
  always: toolPatterns.optional(),
  max: positive.optional().describe("The most tools, or groups, that a selector may pick."),
});

export const outcomeSchemas = { one: outcomeExpression, byTool: z.record(toolPattern, outcomeExpression) };

/** The top-level keys that are checked each on its own, so that one mistake does not hide the next. */
export const SECTIONS = {
  version: z.literal(1, "This release reads policy format 1. Write `version: 1`, as a number."),
  name: text.optional().describe("Names the policy in logs, and its shared limits in the store."),
  readOnly: toolPatterns
    .optional()
    .describe("Tools that change nothing. toolrail calls them itself where a refused call needs their results."),
  think: thinkSchema.optional().describe("Settings of the think tool."),
  priority: z
    .array(z.strictObject({ tool: toolPattern, use: text }))
    .optional()
    .describe("An order of preference for the prompt. It refuses nothing."),
  select: selectSchema.optional().describe("Narrows the tools for each turn."),
  finish: finishSchema.optional().describe("The contract of the final answer."),
};

export const RULE_HEAD = {
  tools: toolPatterns.describe("A name, a glob such as modify_*, or a list of them."),
  when: expression(JUDGED_VARIABLES, "boolean")
    .optional()
    .describe("The rule covers only calls for which this is true."),
  message: text.optional().describe("The reason, in your words. An expression in $ and braces is filled in."),
  mode: z.enum(["enforce", "warn"]).default("enforce").describe("`warn` reports, and never refuses."),
};

/** The JSON Schema that editors use. */
export function policyJsonSchema(): object {
  const kinds = Object.entries(KINDS).map(([name, { schema }]) => [name, schema.optional()] as const);
  const rule = z
    .strictObject({ ...RULE_HEAD, ...Object.fromEntries(kinds) })
    .meta({ oneOf: kinds.map(([name]) => ({ required: [name] })) });
  const policy = z.strictObject({
    $schema: z.string().optional(),
    ...SECTIONS,
    calls: callsSchema.optional(),
    facts: factsSchema.optional(),
    let: letSchema.optional(),
    failure: z
      .union([outcomeSchemas.one, outcomeSchemas.byTool])
      .optional()
      .describe("True of the output of a call that did nothing."),
    success: z
      .union([outcomeSchemas.one, outcomeSchemas.byTool])
      .optional()
      .describe("True of the output of a call that worked. It replaces the guess from the output's shape."),
    rules: z.record(z.string().regex(RULE_ID), rule).optional(),
  });
  return z.toJSONSchema(policy.meta({ title: "toolrail policy", patternProperties: { "^x-": {} } }), {
    io: "input",
    target: "draft-7",
  });
}
