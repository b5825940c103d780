import type { AIMessage, ToolCall } from "@langchain/core/messages";
import { interopParseAsync, isInteropZodSchema } from "@langchain/core/utils/types";
import { faithfulText } from "../../expressions/json-text.ts";
import { canonicalJson, isRecord } from "../../json.ts";
import { isTooDeep, withLimitedDepth } from "../../nesting.ts";
import type { Note } from "./saved-state.ts";
import type { ToolDefinition } from "./tools.ts";

type Args = Record<string, unknown>;
type Parsed = NonNullable<Note["parsed"]>;

export function isToolCall(input: unknown): input is ToolCall {
  return isRecord(input) && input.type === "tool_call";
}

/** A tool that takes one string is called by models as `{ input }`. */
export function argsOf(input: unknown): Args {
  return isRecord(input) ? input : { input };
}

/** What a tool was invoked with: a whole call, or bare arguments. */
export function callOf({ name }: ToolDefinition, input: unknown): ToolCall {
  return isToolCall(input) ? { ...input, name } : { name, args: argsOf(input) };
}

/** The gate refuses such a call, but LangGraph would overflow the stack in saving it first. */
export function cutDeepArguments(message: AIMessage): void {
  for (const call of message.tool_calls ?? []) call.args = withLimitedDepth(call.args);
}

export function callKey({ name, args }: ToolCall): string {
  return canonicalJson([name, withLimitedDepth(args)]);
}

/** The arguments as the tool will get them, after its schema's defaults and transforms. */
export async function parseArgs(tool: ToolDefinition | undefined, args: Args): Promise<Args> {
  if (!isInteropZodSchema(tool?.schema) || isTooDeep(args)) return args;
  // Arguments that the schema rejects never reach the tool, so they are judged as written.
  const parsed = await interopParseAsync(tool.schema, args).catch(() => args);
  if (!isRecord(parsed) || isShallowCopy(parsed, args)) return args;
  const plain = JSON.parse(faithfulText(parsed));
  return canonicalJson(plain) === canonicalJson(args) ? args : plain;
}

function isShallowCopy(copy: Args, args: Args): boolean {
  const keys = Object.keys(copy);
  return keys.length === Object.keys(args).length && keys.every((key) => copy[key] === args[key]);
}

/** Done at the model step, because a tool's task sees only its own tool and must judge the whole batch. */
export async function parseCalls(
  calls: readonly ToolCall[],
  toolNamed: (name: string) => ToolDefinition | undefined,
): Promise<Parsed> {
  const changed: Parsed[number][] = [];
  for (const call of calls) {
    const args = await parseArgs(toolNamed(call.name), call.args);
    if (args !== call.args) changed.push([callKey(call), args]);
  }
  return changed;
}

export function notedArgs(parsed: Parsed | undefined, call: ToolCall): Args | undefined {
  if (!parsed?.length) return undefined;
  const key = callKey(call);
  return parsed.find(([noted]) => noted === key)?.[1];
}
