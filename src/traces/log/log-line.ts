import { z } from "zod";
import { isRecord } from "../../json.ts";
import { isTooDeep } from "../../nesting.ts";
import { LOG_FORMAT } from "../../observe/log-format.ts";
import { reviveContext } from "../../observe/logged-context.ts";
import { UnreadableError } from "../unreadable-error.ts";

const fields = z.custom<Record<string, unknown>>((value) => isRecord(value) && !isTooDeep(value));
const ids = z.array(z.string());
const base = {
  conversation: z.string(),
  turn: z.number(),
  at: z.number().min(-8e15).max(8e15),
  mode: z.enum(["enforce", "warn"]),
  turnless: z.boolean().optional(),
  redacted: z.boolean().optional(),
};
/** With no `contextPaths`, a line has the whole context. */
const judged = {
  context: fields.catch({}).transform(reviveContext),
  contextPaths: z.array(ids).optional(),
  masked: ids.optional(),
  loaded: z
    .array(
      z.object({
        fact: z.string(),
        key: z.unknown().optional(),
        value: z.unknown().optional(),
        error: z.string().optional(),
      }),
    )
    .optional()
    .catch(undefined),
};
const place = { ...base, step: z.string(), position: z.int().min(0), attempt: z.int().min(0) };

/** The fields that a replay reads. A redaction hook may have removed any that holds content. */
const SCHEMAS = {
  turn: z.object({ ...base, type: z.literal("turn") }),
  message: z.object({ ...base, type: z.literal("message"), text: z.string().catch(""), masked: ids.optional() }),
  select: z.object({ ...base, type: z.literal("select"), picked: ids }),
  call: z.object({
    ...place,
    type: z.literal("call"),
    tool: z.string(),
    args: fields.catch({}),
    annotations: fields.catch({}),
    ...judged,
    truncated: z.boolean(),
    mending: z.boolean().optional(),
    approved: z.boolean().optional(),
    verdict: z.enum(["allow", "refuse", "ask"]),
    rules: ids,
    warnings: ids,
    message: z.string().catch(""),
    reasons: z.array(z.object({ rule: z.string(), message: z.string() })).catch([]),
  }),
  result: z.object({
    ...place,
    type: z.literal("result"),
    outcome: z.enum(["succeeded", "failed", "unknown", "withdrawn"]),
    text: z.string().optional(),
    structured: z.string().optional(),
    isError: z.boolean().optional(),
    threw: z.boolean().optional(),
  }),
  answer: z.object({
    ...base,
    type: z.literal("answer"),
    text: z.string().catch(""),
    ...judged,
    truncated: z.boolean(),
    malformed: z.boolean(),
    stopped: z.boolean().default(false),
    status: z.enum(["final", "retry", "failed"]),
    reasons: ids,
    warnings: ids,
  }),
  end: z.object({ ...base, type: z.literal("end") }),
  error: z.object({ ...base, type: z.literal("error") }),
};

export type LineOf<Type extends keyof typeof SCHEMAS> = z.output<(typeof SCHEMAS)[Type]>;
export type Line = LineOf<keyof typeof SCHEMAS>;

export function readLogLine(value: Record<string, unknown>): Line {
  if (value.toolrail !== LOG_FORMAT) {
    throw new UnreadableError(`this decision log has format ${value.toolrail}, not ${LOG_FORMAT}. Upgrade toolrail`);
  }
  const { type } = value;
  if (typeof type !== "string" || !Object.hasOwn(SCHEMAS, type)) {
    throw new UnreadableError(`unknown kind of decision event ${JSON.stringify(type)}`);
  }
  const { data, error } = SCHEMAS[type as keyof typeof SCHEMAS].safeParse(value);
  if (data) return data;
  throw new UnreadableError(`"${error.issues[0]?.path.join(".")}" of this ${type} event: ${error.issues[0]?.message}`);
}
