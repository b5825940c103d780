import { AIMessage, type BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import { isRecord } from "../../json.ts";
import { acceptsArguments } from "../../policy/tool-schema.ts";
import { foldLookups, isLookupId, withLookupId } from "../../runtime/fold-lookups.ts";
import type { Advice, CanLookUp, Lookup } from "../../runtime/mender.ts";
import type { Fold } from "./fold-at-model.ts";
import { textOf } from "./messages.ts";
import type { Tool } from "./tools.ts";

/** The result of a `returnDirect` tool would end the run. */
export function canLookUp(tools: readonly Tool[]): CanLookUp {
  return ({ tool: name, args }) => {
    const tool = tools.find((each) => each.name === name);
    return tool !== undefined && !tool.returnDirect && acceptsArguments(tool.schema, args);
  };
}

export function lookupMessage(lookups: readonly Lookup[]): AIMessage {
  const tool_calls = lookups
    .map(withLookupId)
    .map(({ id, tool, args }): ToolCall => ({ type: "tool_call", id, name: tool, args }));
  return new AIMessage({ id: crypto.randomUUID(), content: "", tool_calls });
}

/** What puts toolrail's lookups inside the refusals that they mend. Nothing if this history has none. */
export function foldFor(history: readonly BaseMessage[], advice: readonly Advice[]): Fold | undefined {
  const isNeeded = advice.length > 0 || history.some((message) => callsOf(message).some(({ id }) => isLookupId(id)));
  return isNeeded ? (messages) => withLookupsFolded(messages, advice) : undefined;
}

function withLookupsFolded(history: readonly BaseMessage[], advice: readonly Advice[]): BaseMessage[] {
  let open: readonly ToolCall[] = [];
  const answered = history.flatMap((message) => {
    if (message.type === "ai") open = callsOf(message);
    const call = ToolMessage.isInstance(message) && open.find(({ id = "" }) => id === message.tool_call_id);
    if (!call) return [];
    const { content, status, tool_call_id: id } = message;
    const media = Array.isArray(content) ? content.filter((block) => isRecord(block) && block.type !== "text") : [];
    return [
      { id, tool: call.name, args: call.args, text: textOf(content), media, isError: status === "error", message },
    ];
  });
  const { leftOut, mended } = foldLookups(answered, advice);
  const results = new Map<BaseMessage, BaseMessage>();
  for (const [{ message }, { text, media }] of mended) {
    const { id, name, tool_call_id, status } = message;
    const content = media.length > 0 ? [{ type: "text", text }, ...media] : text;
    results.set(message, new ToolMessage({ id, name, tool_call_id, status, content }));
  }
  return history.flatMap((message) => {
    if (ToolMessage.isInstance(message))
      return leftOut.has(message.tool_call_id) ? [] : (results.get(message) ?? message);
    const kept = callsOf(message).filter(({ id = "" }) => !leftOut.has(id));
    if (kept.length === callsOf(message).length) return message;
    return kept.length === 0 ? [] : new AIMessage({ id: message.id, content: "", tool_calls: kept });
  });
}

function callsOf(message: BaseMessage): readonly ToolCall[] {
  return (message as AIMessage).tool_calls ?? [];
}
