import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { BedrockRuntimeClient } from "@aws-sdk/client-bedrock-runtime";
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatBedrockConverse } from "@langchain/aws";
import { ChatGoogleGenerativeAI } from "@langchain/google-genai";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { ChatMistralAI } from "@langchain/mistralai";
import { ChatOpenAI } from "@langchain/openai";
import { Agent, tool as agentsTool, OpenAIProvider, Runner } from "@openai/agents";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { tool as aiTool, isStepCount } from "ai";
import { createAgent, tool } from "langchain";
import * as aiSdk from "toolrail/ai-sdk";
import { readOutcome, toolrailMiddleware } from "toolrail/langchain";
import * as graph from "toolrail/langgraph";
import * as agents from "toolrail/openai-agents";
import { z } from "zod";
import { thread, user, wire } from "./graph-loop.ts";

const key = { apiKey: "test", maxRetries: 0 };
const aws = { region: "us-east-1", credentials: { accessKeyId: "test", secretAccessKey: "test" } };
const [CLAUDE, LLAMA] = ["claude-sonnet-4-5", "meta.llama3-3-70b-instruct-v1:0"];

/** Each framework's real package for a provider, pointed at a local server. */
export const MODELS = {
  langchain: {
    chat: (baseURL) => new ChatOpenAI({ ...key, model: "gpt-4o", configuration: { baseURL } }),
    responses: (baseURL) =>
      new ChatOpenAI({ ...key, model: "gpt-4o", configuration: { baseURL }, useResponsesApi: true }),
    anthropic: (anthropicApiUrl) => new ChatAnthropic({ ...key, model: CLAUDE, anthropicApiUrl }),
    gemini: (baseUrl) => new ChatGoogleGenerativeAI({ ...key, model: "gemini-2.5-flash", baseUrl }),
    mistral: (serverURL) => new ChatMistralAI({ ...key, model: "mistral-large-latest", serverURL }),
    bedrock: (endpoint) => {
      const client = new BedrockRuntimeClient({ ...aws, endpoint, requestHandler: new NodeHttpHandler() });
      return new ChatBedrockConverse({ ...aws, maxRetries: 0, model: LLAMA, client });
    },
  },
  aiSdk: {
    chat: (baseURL) => createOpenAI({ apiKey: "test", baseURL }).chat("local"),
    responses: (baseURL) => createOpenAI({ apiKey: "test", baseURL })("gpt-4o"),
    anthropic: (baseURL) => createAnthropic({ apiKey: "test", baseURL })(CLAUDE),
    gemini: (baseURL) => createGoogleGenerativeAI({ apiKey: "test", baseURL })("gemini-2.5-flash"),
    bedrock: (baseURL) => createAmazonBedrock({ apiKey: "test", region: aws.region, baseURL })(LLAMA),
  },
  agents: {
    chat: (baseURL) => new OpenAIProvider({ apiKey: "test", baseURL, useResponses: false }),
  },
};

const NAMES = ["look", "pay"];
const schema = z.object({});

export function langChainTools(ran) {
  return NAMES.map((name) => tool(() => `${name} ${ran.push(name)}`, { name, description: name, schema }));
}

async function lastState(runnable, input, stream) {
  if (!stream) return runnable.invoke(input, thread());
  let state: unknown;
  for await (const [mode, value] of await runnable.stream(input, { ...thread(), streamMode: ["messages", "values"] })) {
    if (mode === "values") state = value;
  }
  return state;
}

function unlessFailed(error) {
  if (!(error instanceof aiSdk.TurnFailedError)) throw error;
}

/** Each plays one turn with the tools `look` and `pay`, which add to `ran`, and gives its outcome. */
export const HOSTS = {
  createAgent: {
    models: MODELS.langchain,
    async run({ policy, model, ran, stream, options }) {
      const agent = createAgent({
        model,
        tools: langChainTools(ran),
        middleware: [toolrailMiddleware(policy, options)],
        checkpointer: new MemorySaver(),
      });
      return readOutcome(await lastState(agent, user(), stream));
    },
  },
  toolrailNodes: {
    models: MODELS.langchain,
    async run({ policy, model, ran, stream, options }) {
      const rail = graph.toolrailNodes(policy, { model, tools: langChainTools(ran), ...options });
      return graph.readOutcome(
        await lastState(wire(rail).compile({ checkpointer: new MemorySaver() }), user(), stream),
      );
    },
  },
  reportNode: {
    models: MODELS.langchain,
    async run({ policy, model, ran, stream, options }) {
      const task = { role: "You pay.", prompt: "Pay.", reportKey: "report", onFailure: "continue" };
      const team = new StateGraph(Annotation.Root({ ...graph.ToolrailAnnotation.spec, report: Annotation() }))
        .addNode("payer", graph.reportNode(policy, { model, tools: langChainTools(ran), ...task, ...options }))
        .addEdge(START, "payer");
      return graph.readOutcome(await lastState(team.compile({ checkpointer: new MemorySaver() }), {}, stream), "payer");
    },
  },
  "AI SDK": {
    models: MODELS.aiSdk,
    async run({ policy, model, ran, stream, options, moreTools }) {
      const own = NAMES.map((name) => [
        name,
        aiTool({ inputSchema: schema, execute: () => `${name} ${ran.push(name)}` }),
      ]);
      const tools = { ...Object.fromEntries(own), ...moreTools };
      const settings = { model, tools, prompt: "Hello.", stopWhen: isStepCount(9), maxRetries: 0 };
      const chat = aiSdk.guardConversation(policy, options);
      if (!stream) await chat.generateText(settings).catch(unlessFailed);
      else {
        for await (const part of chat.streamText({ ...settings, onError: () => {} }).fullStream)
          if (part.type === "error") unlessFailed(part.error);
      }
      return chat.outcome;
    },
  },
  "Agents SDK": {
    models: MODELS.agents,
    async run({ policy, model, ran, stream, options }) {
      const tools = NAMES.map((name) =>
        agentsTool({ name, description: name, parameters: schema, execute: () => `${name} ${ran.push(name)}` }),
      );
      const runner = new Runner({ tracingDisabled: true, modelProvider: model });
      const chat = agents.guardConversation(policy, { runner, ...options });
      const started = chat.run(new Agent({ name: "Payer", model: "local", tools }), "Hello.", { stream });
      await started.then((result) => result.completed).catch(unlessFailed);
      return chat.outcome;
    },
  },
};
