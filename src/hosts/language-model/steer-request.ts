import type { ModelAbilities, Note, SteeredRequest } from "../../runtime/model-port.ts";
import { type Provider, withRepliesToResults } from "../../runtime/steering.ts";
import type { Model, Request } from "./types.ts";

export function inspectRequest(
  model: Model,
  { prompt, tools = [], toolChoice, responseFormat, providerOptions }: Request,
): ModelAbilities {
  const names = tools.flatMap((tool) => (tool.type === "function" ? [tool.name] : []));
  const hostChooses = (toolChoice?.type ?? "auto") !== "auto" || providerOptions?.openai?.allowedTools !== undefined;
  return {
    provider: providerOf(model),
    tools: names,
    calledTools: () =>
      prompt.flatMap((message) =>
        message.role === "assistant"
          ? message.content.flatMap((part) => (part.type === "tool-call" ? part.toolName : []))
          : [],
      ),
    canMask: model.provider === "openai.responses" && !hostChooses,
    hasOtherTools: names.length < tools.length || responseFormat?.type === "json",
  };
}

function providerOf({ provider, modelId }: Model): Provider {
  const name = provider === "gateway" ? modelId : provider;
  if (name.includes("anthropic")) return "anthropic";
  if (name.includes("bedrock")) return "bedrock";
  if (name.includes("ollama")) return "ollama";
  if (/google|gemini|vertex/.test(name)) return "gemini";
  if (/^(openai|azure)(\.responses|\/)/.test(name)) return "openai";
  // The name does not say whose server it is, and what suits llama.cpp suits OpenAI too.
  return name.endsWith(".chat") ? "openai-compatible" : "other";
}

/** The request with the policy's text, the plan's tools and choice, and any feedback. */
export function steerRequest(
  request: Request,
  { provider, steering, blocked, notes, prompt, describe }: SteeredRequest,
): Request {
  const tools = (request.tools ?? []).flatMap((tool): NonNullable<Request["tools"]> => {
    // Leaving it out is the only way to stop a tool that the provider runs.
    if (tool.type !== "function") return blocked.has(tool.name) ? [] : [tool];
    if (!steering.tools.includes(tool.name)) return [];
    return [{ ...tool, description: describe(tool.name, tool.description) || tool.description }];
  });
  const mask = steering.allowed && { allowedTools: { toolNames: [...steering.allowed], mode: "auto" } };
  const options = request.providerOptions;
  return {
    ...request,
    prompt: withRepliesToResults(
      provider,
      [...withRules(request.prompt, prompt), ...notes.map(({ role, text }) => textMessage(role, text))],
      ({ role }) => role,
      (text) => textMessage("assistant", text),
    ),
    tools: tools.length > 0 ? tools : undefined,
    toolChoice: tools.length > 0 ? choiceOf(request, { steering, blocked }) : undefined,
    providerOptions: mask ? { ...options, openai: { ...options?.openai, ...mask } } : options,
  };
}

function textMessage(role: Note["role"], text: string): Request["prompt"][number] {
  return { role, content: [{ type: "text", text }] };
}

function choiceOf(
  { toolChoice }: Request,
  { steering: { choice }, blocked }: Pick<SteeredRequest, "steering" | "blocked">,
): Request["toolChoice"] {
  // The SDK throws at any call after the application's "none".
  if (toolChoice?.type === "none") return toolChoice;
  if (typeof choice === "object") return { type: "tool", toolName: choice.tool };
  if (choice !== "auto") return { type: choice };
  return toolChoice?.type === "tool" && blocked.has(toolChoice.toolName) ? { type: "auto" } : toolChoice;
}

/** Joined to the application's instructions, since some servers take only one system message. */
export function withRules(prompt: Request["prompt"], rules: string): Request["prompt"] {
  if (rules === "") return prompt;
  const end = prompt.findIndex(({ role }) => role !== "system");
  const last = prompt[end - 1];
  if (last?.role !== "system") return [{ role: "system", content: rules }, ...prompt];
  return prompt.with(end - 1, { ...last, content: `${last.content}\n\n${rules}` });
}
