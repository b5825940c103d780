import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import { ToolInputParsingException } from "@langchain/core/tools";
import { Validator } from "@langchain/core/utils/json_schema";
import { interopSafeParseAsync, isInteropZodSchema } from "@langchain/core/utils/types";
import type { Ending } from "../../engine/ending.ts";
import { asOutput, type Output, readOutput } from "../../engine/read-output.ts";
import type { StandIn } from "../../runtime/stand-in.ts";
import type { Tool } from "./tools.ts";

const outputs = new WeakMap<object, Output>();

/** Answers a call in its tool's place. The arguments must still fit the tool's schema. */
export async function invokeStandIn({ name, schema }: Tool, call: ToolCall, standIn: StandIn): Promise<unknown> {
  const isValid = isInteropZodSchema(schema)
    ? (await interopSafeParseAsync(schema, call.args)).success
    : new Validator(Object(schema)).validate(call.args).valid;
  if (!isValid) throw new ToolInputParsingException("Received tool input did not match expected schema");
  const value = standIn();
  if (call.id === undefined) return value;
  const output = readOutput(value);
  const message = new ToolMessage({
    name,
    tool_call_id: call.id,
    content: output.text,
    status: output.isError ? "error" : "success",
  });
  outputs.set(message, output);
  return message;
}

/** How such an answer counts. A message has no place for structured content. */
export function endOfStandIn(message: unknown): Ending | undefined {
  const output = outputs.get(Object(message));
  return output && { output: asOutput(output) };
}
