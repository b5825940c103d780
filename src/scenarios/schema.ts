import { z } from "zod";
import { isRecord } from "../json.ts";
import { duration, text } from "../rules/schemas.ts";

const ids = z.array(text);
/** Passed on as it is: a parsed record would lose a key named `__proto__`. */
const values = z.unknown().transform((input, { issues }) => {
  if (isRecord(input)) return input;
  issues.push({ code: "invalid_type", expected: "record", input });
  return z.NEVER;
});
const anyText = z.union([z.string(), z.number().transform(String)]);
const stop = z.literal("length").optional();
const ofStep = { stop, ends: z.enum(["final", "failed"]).optional() };

const madeCall = z.strictObject({
  call: text,
  args: values.optional(),
  result: z.unknown().optional(),
  fails: z.boolean().optional(),
  errors: z.boolean().optional(),
  throws: z.boolean().optional(),
});

const call = madeCall.extend({
  mended: z.array(madeCall).optional(),
  stillRefused: ids.optional(),
  refused: ids.optional(),
  fix: z.array(z.strictObject({ tool: text, args: values.optional() })).optional(),
  warned: ids.optional(),
  asked: z.enum(["approve", "reject"]).optional(),
});

/** Each kind of step, by the key that tells it. */
export const STEP_SCHEMAS = {
  call: call.extend(ofStep),
  batch: z.strictObject({ batch: z.array(call).min(1), ...ofStep }),
  answer: z.strictObject({
    answer: anyText,
    signal: anyText.nullable().optional(),
    capped: z.boolean().optional(),
    retry: ids.optional(),
    failed: ids.optional(),
    warned: ids.optional(),
    malformed: z.boolean().optional(),
    stop: z.enum(["length", "filter"]).optional(),
  }),
  plan: z.strictObject({
    plan: z.strictObject({
      blocked: ids.optional(),
      forced: text.nullable().optional(),
      mayFinish: z.boolean().optional(),
    }),
  }),
  user: z.strictObject({ user: anyText, pick: ids.optional() }),
  context: z.strictObject({ context: values }),
  loaded: z.strictObject({ loaded: values }),
  wait: z.strictObject({ wait: duration }),
  restart: z.strictObject({ restart: z.literal(true) }),
  conversation: z.strictObject({ conversation: anyText.pipe(text) }),
};

const setting = {
  policy: z.union([text, values]).optional(),
  tools: ids.optional(),
  context: values.optional(),
  loaded: values.optional(),
  annotations: z.record(text, values).optional(),
};

export const fileSchema = z.strictObject({ ...setting, scenarios: z.array(z.unknown()).min(1) });
export const scenarioSchema = z.strictObject({ name: anyText, ...setting, steps: z.array(values).min(1) });

export type StepOf<Kind extends keyof typeof STEP_SCHEMAS> = z.output<(typeof STEP_SCHEMAS)[Kind]>;
export type ScenarioStep = StepOf<keyof typeof STEP_SCHEMAS>;
export type ScenarioCall = z.output<typeof call>;
