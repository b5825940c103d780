import {
  type AgentInputItem,
  assistant,
  getDefaultModelSettings,
  type Model,
  type ModelRequest,
  type Runner,
  type SerializedTool,
  user,
} from "@openai/agents-core";
import { getToolCallDisplayName } from "@openai/agents-core/utils";
import type { ModelAbilities, SteeredRequest } from "../../runtime/model-port.ts";
import { type Provider, withRepliesToResults } from "../../runtime/steering.ts";
import type { AnyAgent } from "./binding.ts";
import { markEffortImplicit } from "./internals.ts";

function nameOf(tool: SerializedTool): string {
  return tool.type === "function" && tool.namespace ? `${tool.namespace}.${tool.name}` : tool.name;
}

export function inspectRequest(
  model: Model,
  { input, tools, handoffs, modelSettings, prompt }: ModelRequest,
): ModelAbilities {
  const functions = tools.filter((tool) => tool.type === "function");
  const provider = providerOf(model);
  const hostChooses = (modelSettings.toolChoice ?? modelSettings.providerData?.tool_choice ?? "auto") !== "auto";
  return {
    provider,
    tools: [...functions.map(nameOf), ...handoffs.map(({ toolName }) => toolName)],
    calledTools: () =>
      typeof input === "string"
        ? []
        : input.flatMap((item) => (item.type === "function_call" ? (getToolCallDisplayName(item) ?? item.name) : [])),
    canMask: provider === "openai" && !hostChooses && !functions.some((tool) => tool.namespace || tool.deferLoading),
    hasOtherTools: functions.length < tools.length || prompt !== undefined,
  };
}

/** By class name, so that no provider's package is imported. */
export function providerOf(model: Model): Provider {
  const { name } = model.constructor;
  if (name.startsWith("OpenAIResponses")) return "openai";
  // It may be any server's, and what suits llama.cpp suits OpenAI too.
  return name.startsWith("OpenAIChatCompletions") ? "openai-compatible" : "other";
}

/** The request with the policy's text, the plan's tools and choice, and any feedback. */
export function steerRequest(request: ModelRequest, steered: SteeredRequest): ModelRequest {
  const { steering, blocked, prompt, describe } = steered;
  const sent = new Set(steering.tools);
  const tools = request.tools.flatMap((tool): SerializedTool[] => {
    // Leaving it out is the only way to stop a tool that is not a function.
    if (tool.type !== "function") return blocked.has(tool.name) ? [] : [tool];
    return sent.has(nameOf(tool)) ? [{ ...tool, description: describe(nameOf(tool), tool.description) }] : [];
  });
  const handoffs = request.handoffs
    .filter(({ toolName }) => sent.has(toolName))
    .map((handoff) => ({
      ...handoff,
      toolDescription: describe(handoff.toolName, handoff.toolDescription),
    }));
  const isBare = tools.length + handoffs.length === 0 && request.tools.length + request.handoffs.length > 0;
  const modelSettings = { ...request.modelSettings, toolChoice: isBare ? undefined : choiceOf(request, steered) };
  if (steering.allowed) {
    const mask = {
      type: "allowed_tools",
      mode: "auto",
      tools: steering.allowed.map((name) => ({ type: "function", name })),
    };
    modelSettings.providerData = { ...modelSettings.providerData, tool_choice: mask };
  }
  const systemInstructions =
    [request.systemInstructions, prompt].filter(Boolean).join("\n\n") || request.systemInstructions;
  return { ...request, systemInstructions, input: inputOf(request, steered), tools, handoffs, modelSettings };
}

function choiceOf(
  { modelSettings: { toolChoice }, tools }: ModelRequest,
  { steering: { choice }, blocked }: SteeredRequest,
): string | undefined {
  if (typeof choice === "object") {
    // The SDK throws rather than force a tool that has not been loaded.
    const isDeferred = tools.some(
      (tool) => tool.type === "function" && tool.deferLoading && nameOf(tool) === choice.tool,
    );
    return isDeferred ? toolChoice : choice.tool;
  }
  if (choice !== "auto") return choice;
  return toolChoice !== undefined && blocked.has(toolChoice) ? undefined : toolChoice;
}

function inputOf(
  { input, conversationId }: ModelRequest,
  { provider, notes, isRetry }: SteeredRequest,
): ModelRequest["input"] {
  if (typeof input === "string" && notes.length === 0) return input;
  const items = notes.map(({ role, text }): AgentInputItem => (role === "user" ? user(text) : assistant(text)));
  // OpenAI's copy of such a conversation already holds the input and the rejected answer.
  if (conversationId && isRetry) return items.slice(-1);
  return withRepliesToResults<AgentInputItem>(
    provider,
    [...(typeof input === "string" ? [user(input)] : input), ...items],
    (item) => ("role" in item ? item.role : item.type === "function_call_result" ? "tool" : undefined),
    (text) => assistant(text),
  );
}

/**
 * The agent's own model, and the request that the SDK would have made of it. Since the runner sees only the guarded
 * model, it leaves out the defaults that go with a model's name.
 */
export async function resolveModel(
  agent: AnyAgent,
  { config }: Runner,
  request: ModelRequest,
): Promise<[Model, ModelRequest]> {
  const chosen = agent.model || config.model || "";
  if (typeof chosen !== "string") return [chosen, request];
  const model = await config.modelProvider.getModel(chosen);
  const overridePromptModel = chosen === "" ? undefined : true;
  if (Object(agent).hasExplicitModelSettings() || (chosen === "" && request.prompt))
    return [model, { ...request, overridePromptModel }];
  const defaults = getDefaultModelSettings(chosen || undefined);
  const stated = Object.fromEntries(Object.entries(request.modelSettings).filter(([, value]) => value !== undefined));
  if (defaults.reasoning?.effort && !stated.reasoning) markEffortImplicit(request);
  return [model, { ...request, overridePromptModel, modelSettings: { ...defaults, ...stated } }];
}
