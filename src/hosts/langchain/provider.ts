import { isRecord } from "../../json.ts";
import type { Provider, Steering } from "../../runtime/steering.ts";

/** What is read from a chat model. Duck-typed, so that no provider's package is imported. */
interface ModelInstance {
  _llmType?(): string;
  _useResponsesApi?(options: object): boolean;
  readonly clientConfig?: { readonly baseURL?: string | null };
  readonly thinking?: { readonly type?: string };
  readonly defaultOptions?: object;
}

export interface ModelFacts {
  /** The chat model itself, without its bindings. */
  readonly instance: ModelInstance;
  readonly provider: Provider;
  readonly canForce: boolean;
}

export async function inspectModel(model: unknown): Promise<ModelFacts> {
  if (isRecord(model) && isRecord(model.bound)) return inspectModel(model.bound);
  if (isRecord(model) && typeof model._getModelInstance === "function") {
    return inspectModel(await model._getModelInstance());
  }
  const instance = model as ModelInstance;
  return { instance, provider: providerOf(instance), canForce: instance.thinking?.type !== "enabled" };
}

function providerOf(model: ModelInstance): Provider {
  const type = model._llmType?.() ?? "";
  if (type === "azure_openai") return "openai";
  // Integrations for other vendors extend OpenAI's classes under their own type.
  if (model.clientConfig) {
    const url = model.clientConfig.baseURL;
    return !url || /^https:\/\/([\w-]+\.)?api\.openai\.com(\/|$)/.test(url) ? "openai" : "openai-compatible";
  }
  if (type.includes("anthropic")) return "anthropic";
  if (type.includes("bedrock")) return "bedrock";
  if (type.includes("mistral")) return "mistral";
  if (type.includes("ollama")) return "ollama";
  return /google|gemini|vertex/.test(type) ? "gemini" : "other";
}

/** The steering as the `tool_choice` that this model's `bindTools` takes. */
export function toolChoiceFor({ tools, allowed, choice }: Steering, model: ModelFacts, settings?: object): unknown {
  if (allowed) return openAiMask(allowed, usesResponsesApi(model.instance, settings));
  if (choice === "auto") return undefined;
  // @langchain/openai drops a choice that is a keyword from requests to the Responses API.
  if (choice === "required") return usesResponsesApi(model.instance, settings) ? tools[0] : "any";
  if (choice === "none") return choice;
  // "any" and a bare name are the spellings that LangChain's integrations share, but ChatMistralAI sends a name as it is.
  return model.provider === "mistral" ? { type: "function", function: { name: choice.tool } } : choice.tool;
}

function usesResponsesApi(model: ModelInstance, settings?: object): boolean {
  if (!model._useResponsesApi) return "_reduceChatOpenAITools" in model;
  return model._useResponsesApi({ ...model.defaultOptions, ...settings });
}

/** @langchain/openai passes this object through untouched, and OpenAI's two APIs spell it differently. */
function openAiMask(allowed: readonly string[], forResponses: boolean): object {
  const type = "allowed_tools";
  if (forResponses) return { type, mode: "auto", tools: allowed.map((name) => ({ type: "function", name })) };
  const tools = allowed.map((name) => ({ type: "function", function: { name } }));
  return { type, allowed_tools: { mode: "auto", tools } };
}
