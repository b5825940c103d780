import { UsageError } from "../errors.ts";
import { isRecord } from "../json.ts";
import { isMap, isSet } from "../realm.ts";

export interface ToolInfo {
  readonly name: string;
  readonly description?: string | undefined;
  /** Its arguments' names, if its schema lists them all. */
  readonly args?: readonly string[] | undefined;
  readonly schema?: unknown;
  /** MCP's hints, such as `readOnlyHint`. */
  readonly annotations?: Readonly<Record<string, unknown>> | undefined;
}

const SCHEMA_KEYS = ["schema", "inputSchema", "input_schema", "parameters"];

/** Takes names, any framework's tools or any provider's definitions, as a list or as a map by name. */
export function describeTools(tools: unknown): ToolInfo[] {
  if (isMap(tools)) return describeTools(Object.fromEntries(tools));
  if (Array.isArray(tools) || isSet(tools)) return [...tools].flatMap((tool) => describeTool(tool, undefined));
  if (isRecord(tools)) return Object.entries(tools).flatMap(([name, tool]) => describeTool(tool, name));
  throw new UsageError("`tools` must be a list of tools or of their names, or a map from name to tool.");
}

function describeTool(tool: unknown, key: string | undefined): ToolInfo[] {
  if (typeof tool === "string") return [{ name: key ?? tool }];
  const outer = isRecord(tool) ? tool : {};
  const definition = isRecord(outer.function) ? outer.function : outer;
  const name = key ?? definition.name;
  // A provider's built-in tool may have no name. It runs on the provider's side, where no rule reaches.
  if (typeof name !== "string") return [];
  const description = typeof definition.description === "string" ? definition.description : undefined;
  const schema = SCHEMA_KEYS.map((field) => definition[field]).find(isRecord);
  const args = Array.isArray(definition.args) ? definition.args : argumentNames(schema);
  // The MCP clients of LangChain and the AI SDK keep them under `metadata`.
  const annotations = [definition.annotations, Object(definition.metadata).annotations].find(isRecord);
  return [{ name, description, schema, args, annotations }];
}

function argumentNames(schema: unknown): string[] | undefined {
  if (!isRecord(schema)) return undefined;
  if (isRecord(schema.shape)) return takesMore(schema) ? undefined : Object.keys(schema.shape);
  if (isRecord(schema.jsonSchema)) return argumentNames(schema.jsonSchema);
  const open = schema.additionalProperties || schema.patternProperties || schema.anyOf || schema.oneOf || schema.allOf;
  return isRecord(schema.properties) && !open ? Object.keys(schema.properties) : undefined;
}

/** Whether a zod object, of version 3 or 4, passes unlisted keys on. */
function takesMore(schema: Record<string, unknown>): boolean {
  const { unknownKeys, catchall } = Object(schema._def);
  const { type, typeName } = Object(catchall?._def);
  return unknownKeys === "passthrough" || (catchall !== undefined && type !== "never" && typeName !== "ZodNever");
}
