import type { AgentInputItem, ModelRequest, protocol, Tool } from "@openai/agents-core";
import { getToolCallDisplayName } from "@openai/agents-core/utils";
import { parseJsonOrText } from "../../json.ts";
import { acceptsArguments } from "../../policy/tool-schema.ts";
import { asArgs } from "../../runtime/batch.ts";
import { foldLookups, isLookupId, type LookupCall, replacedParts } from "../../runtime/fold-lookups.ts";
import type { Advice, CanLookUp } from "../../runtime/mender.ts";
import { toolName } from "./tool-args.ts";

type Result = protocol.FunctionCallResultItem;
type Media = Extract<Result["output"], unknown[]>;

/** Where OpenAI keeps the conversation, the SDK sends each item once, so a refusal can't be rewritten. */
export function canLookUp(tools: readonly Tool[], isKeptByServer: boolean): CanLookUp {
  return ({ tool: name, args }) => {
    const tool = tools.findLast((each) => toolName(each) === name);
    if (isKeptByServer || tool?.type !== "function" || tool.deferLoading) return false;
    return acceptsArguments(tool.parameters, args);
  };
}

export function lookupItems(calls: readonly LookupCall[], tools: readonly Tool[]): protocol.FunctionCallItem[] {
  return calls.map(({ id, tool, args }) => {
    const name = tools.findLast((each) => toolName(each) === tool)?.name ?? tool;
    const namespace = name === tool ? {} : { namespace: tool.slice(0, -name.length - 1) };
    return {
      type: "function_call",
      callId: id,
      name,
      ...namespace,
      arguments: JSON.stringify(args),
      status: "completed",
    };
  });
}

/** The input with toolrail's lookups inside the refusals that they mend, or beside them. */
export function withLookupsFolded(
  input: ModelRequest["input"],
  advice: readonly Advice[],
  keepsNames: boolean,
): ModelRequest["input"] {
  if (typeof input === "string") return input;
  if (advice.length === 0 && !input.some((item) => item.type === "function_call" && isLookupId(item.callId)))
    return input;
  const calls = new Map<string, protocol.FunctionCallItem>();
  const answered = input.flatMap((item) => {
    if (item.type === "function_call") calls.set(item.callId, item);
    const call = item.type === "function_call_result" && calls.get(item.callId);
    if (!call) return [];
    const [tool, args] = [getToolCallDisplayName(call) ?? call.name, asArgs(parseJsonOrText(call.arguments))];
    return [{ id: call.callId, tool, args, ...readResult(item.output), isError: false, call, result: item }];
  });
  const folded = foldLookups(answered, advice, keepsNames);
  const replaced = replacedParts(folded, ({ result }, text, media): AgentInputItem => {
    const output: Result["output"] =
      media.length > 0 ? [{ type: "input_text", text }, ...media] : { type: "text", text };
    return { ...result, output };
  });
  return input.flatMap((item) =>
    "callId" in item && folded.leftOut.has(item.callId ?? "") ? [] : (replaced.get(item) ?? item),
  );
}

function readResult(output: Result["output"]): { text: string; media: Media } {
  if (typeof output === "string") return { text: output, media: [] };
  const parts = [output].flat();
  const text = parts.flatMap((part) => ("text" in part ? part.text : [])).join("\n");
  return { text, media: Array.isArray(output) ? output.filter((part) => part.type !== "input_text") : [] };
}
