import type { BaseChatModel, BindToolsInput } from "@langchain/core/language_models/chat_models";
import { type AIMessage, type BaseMessage, SystemMessage } from "@langchain/core/messages";
import type { ModelRequest } from "../langchain/ask-model.ts";
import { inspectModel } from "../langchain/provider.ts";

/** Sends one steered request. It passes no config, so the model takes the node's, where streaming may be held back. */
export async function invokeModel(
  model: BaseChatModel,
  { messages, tools, toolChoice, settings }: ModelRequest,
  { system, parallel }: { system: string; parallel: boolean },
): Promise<AIMessage> {
  const sent = withSystemText(messages, system);
  if (tools.length === 0 || !model.bindTools) return model.invoke(sent);
  const options = { ...settings, tool_choice: toolChoice, ...(!parallel && (await oneCallAtATime(model, toolChoice))) };
  return model.bindTools(tools as BindToolsInput[], options as object).invoke(sent);
}

/** Some providers take only one system message, so the history's own is extended. */
function withSystemText(messages: BaseMessage[], text: string): BaseMessage[] {
  if (text === "") return messages;
  const [first, ...rest] = messages;
  return SystemMessage.isInstance(first)
    ? [first.concat(`\n\n${text}`), ...rest]
    : [new SystemMessage(text), ...messages];
}

async function oneCallAtATime(model: BaseChatModel, choice: unknown = "auto"): Promise<object> {
  const { provider } = await inspectModel(model);
  if (provider !== "anthropic") return { parallel_tool_calls: false };
  if (choice === "none") return {};
  const spelt = choice === "auto" || choice === "any" ? { type: choice } : { type: "tool", name: choice };
  return { tool_choice: { ...spelt, disable_parallel_tool_use: true } };
}
