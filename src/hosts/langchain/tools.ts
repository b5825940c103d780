import { Runnable, type RunnableConfig, RunnableLambda } from "@langchain/core/runnables";
import { isRecord } from "../../json.ts";

/** What a model is told of a tool that runs in this process, and so can be gated. */
export interface ToolDefinition {
  readonly name: string;
  readonly description?: string;
  readonly schema?: unknown;
  readonly extras?: unknown;
}

export interface Tool extends ToolDefinition {
  readonly returnDirect?: boolean;
  invoke(input: unknown, config?: RunnableConfig): Promise<unknown>;
}

/** Middleware may put a plain definition in a tool's place. False for a tool that the provider runs. */
export function isToolDefinition(tool: unknown): tool is ToolDefinition {
  return isTool(tool) || (isRecord(tool) && typeof tool.name === "string" && "schema" in tool && !("type" in tool));
}

export function isTool(tool: unknown): tool is Tool {
  return Runnable.isRunnable(tool);
}

/** The same tool, with every way to run it leading to `invoke`. */
export function withInvoke<T extends Tool>(tool: T, invoke: Tool["invoke"]): T {
  const run = (input: unknown, _runManager: unknown, config?: RunnableConfig): Promise<unknown> =>
    invoke(input, config);
  const gated = Object.assign(Object.create(tool), { invoke, call: invoke, _call: run, func: run });
  // What `asTool()` makes streams, batches and copies itself from the runnable that it wraps.
  if ("bound" in tool) gated.bound = RunnableLambda.from(invoke);
  return gated;
}
