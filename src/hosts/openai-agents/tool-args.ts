import type { FunctionTool, Tool } from "@openai/agents-core";
import { getFunctionToolDisplayName } from "@openai/agents-core/utils";
import { errorMessage, parseJsonOrText } from "../../json.ts";
import { asArgs } from "../../runtime/batch.ts";
import * as internal from "./internals.ts";

export interface Parsed {
  readonly args: Record<string, unknown>;
  /** Why the tool's schema rejects them. */
  readonly problem?: string;
  readonly prepared?: internal.FunctionToolPreparedInput;
}

/** A tool in a namespace is `namespace.name` in a policy. */
export function toolName(tool: Tool): string {
  return (tool.type === "function" && getFunctionToolDisplayName(tool)) || tool.name;
}

/** The arguments as the tool will get them. */
export function parseArgs(tool: FunctionTool, input: string): Parsed {
  const prepared = internal.prepareFunctionToolInput(tool, input);
  if (prepared?.result.success) return { args: asArgs(prepared.result.value), prepared };
  const args = asArgs(parseJsonOrText(input));
  return prepared && !prepared.result.success
    ? { args, prepared, problem: errorMessage(prepared.result.error) }
    : { args };
}
