import { type ToolEffect, toolEffect } from "../check/tool-effect.ts";
import type { ToolInfo } from "../policy/describe-tools.ts";
import { requiredArguments } from "../policy/tool-schema.ts";

export interface ToolProfile extends ToolEffect {
  readonly name: string;
  readonly description: string;
  /** Its required arguments that hold one string or number, so that a rule can use them as a key. */
  readonly keys: readonly string[];
  /** Whether it requires no other argument. */
  readonly needsOnlyKeys: boolean;
}

const KEY_TYPE = /^(zod)?(string|number|integer|enum)$/i;

/** What can be told of a tool from its definition. */
export function profileOf({ name, description = "", schema, annotations }: ToolInfo): ToolProfile {
  const required = requiredArguments(schema);
  const keys = required.filter((argument) => /^\S+$/.test(argument) && KEY_TYPE.test(typeOf(schema, argument)));
  return { name, description, keys, needsOnlyKeys: keys.length === required.length, ...toolEffect(name, annotations) };
}

/** In a JSON Schema, or a zod object of version 3 or 4. */
function typeOf(schema: unknown, argument: string): string {
  const { shape, jsonSchema, properties = jsonSchema?.properties } = Object(schema);
  const definition = shape ? shape[argument]?._def : properties?.[argument];
  return String(definition?.typeName ?? definition?.type);
}
