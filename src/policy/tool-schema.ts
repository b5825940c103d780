import { z } from "zod";
import { isRecord } from "../json.ts";

/** The arguments that a zod object or a JSON Schema does not do without. None where that can't be told. */
export function requiredArguments(schema: unknown): string[] {
  if (!isRecord(schema)) return [];
  const { shape, jsonSchema, required } = schema;
  if (isRecord(shape)) return Object.keys(shape).filter((name) => Object(shape[name]).isOptional?.() === false);
  if (isRecord(jsonSchema)) return requiredArguments(jsonSchema);
  return Array.isArray(required) ? required : [];
}

/** Whether a Standard Schema, a JSON Schema or the AI SDK's wrapper of one takes the arguments. No schema takes any. */
export async function acceptsArguments(schema: unknown, args: unknown): Promise<boolean> {
  if (!isRecord(schema)) return true;
  try {
    if ("~standard" in schema) return !(await Object(schema["~standard"]).validate(args)).issues;
    if (typeof schema.validate === "function") return (await schema.validate(args)).success === true;
    return z.fromJSONSchema(((await schema.jsonSchema) ?? schema) as never).safeParse(args).success;
  } catch {
    return false;
  }
}
