import { createMCPClient } from "@ai-sdk/mcp";
import { loadMcpTools } from "@langchain/mcp-adapters";
import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, Server } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { Agent } from "@openai/agents";
import { isStepCount } from "ai";
import { createAgent } from "langchain";
import { definePolicy, openConversation } from "toolrail";
import { guardConversation as guardAiSdk } from "toolrail/ai-sdk";
import { audit } from "toolrail/audit";
import { toolrailMiddleware } from "toolrail/langchain";
import { guardConversation as guardAgents } from "toolrail/openai-agents";
import { expect, it, onTestFinished } from "vitest";
import { scriptedModel } from "../examples/ai-sdk/scripted-model.ts";
import { call, ScriptedModel } from "../examples/shared/scripted-model.ts";
import { call as agentsCall, runner, scripted } from "./support/agents-setup.ts";
import { proxyOnPipes, says } from "./support/mcp.ts";

const INFO = { name: "notes", version: "1.0.0" };
const inputSchema = { type: "object", properties: {} };
const TOOLS = [
  { name: "read-note", inputSchema, annotations: { readOnlyHint: true } },
  { name: "erase", inputSchema, annotations: { readOnlyHint: false } },
  { name: "unmarked", inputSchema },
];
const NAMES = TOOLS.map(({ name }) => name);
const policy = definePolicy({
  version: 1,
  rules: { reads: { tools: "*", allow: "annotations.?readOnlyHint.orValue(false)" } },
});

function serverOf(ran) {
  const server = new Server(INFO, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools: TOOLS }));
  server.setRequestHandler("tools/call", ({ params }) => says(`${ran.push(params.name)}`));
  return server;
}

async function transportTo(ran) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await serverOf(ran).connect(far);
  onTestFinished(() => near.close());
  return near;
}

async function clientOn(transport) {
  const client = new Client(INFO);
  await client.connect(transport);
  return client;
}

async function runOpenAiAgent(ran, prefix) {
  const client = await clientOn(await transportTo(ran));
  const server = {
    name: "my notes",
    listTools: async () => (await client.listTools()).tools,
    callTool: async (name, args) => (await client.callTool({ name, arguments: args })).content,
  };
  const { model } = scripted([NAMES.map((name) => agentsCall(prefix + name.replace("-", "_"))), "Done."]);
  const mcpConfig = { includeServerInToolNames: prefix !== "" };
  await guardAgents(policy, { runner }).run(new Agent({ name: "A", model, mcpServers: [server], mcpConfig }), "Go.");
}

const HOSTS = {
  async LangChain(ran) {
    const tools = await loadMcpTools("notes", await clientOn(await transportTo(ran)));
    const model = new ScriptedModel([NAMES.map((name) => call(name, {})), "Done."]);
    const agent = createAgent({ model, tools, middleware: [toolrailMiddleware(policy)] });
    await agent.invoke({ messages: [{ role: "user", content: "Go." }] });
  },
  async "the AI SDK"(ran) {
    const tools = await (await createMCPClient({ transport: await transportTo(ran) })).tools();
    const model = scriptedModel([NAMES.map((tool) => ({ tool, args: {} })), "Done."]);
    await guardAiSdk(policy).generateText({ model, tools, prompt: "Go.", stopWhen: isStepCount(5) });
  },
  "OpenAI Agents": (ran) => runOpenAiAgent(ran, ""),
  "OpenAI Agents, with the server in each name": (ran) => runOpenAiAgent(ran, "mcp_my_notes__"),
  async "the MCP proxy"(ran) {
    const proxy = proxyOnPipes(policy);
    onTestFinished(proxy.close);
    serveStdio(() => serverOf(ran), { transport: new StdioServerTransport(proxy.toServer, proxy.fromServer) });
    const client = await clientOn(new StdioServerTransport(proxy.toClient, proxy.fromClient));
    for (const name of NAMES) await client.callTool({ name, arguments: {} });
  },
};

it.each(Object.entries(HOSTS))("%s gives rules a server's annotations", async (_, run) => {
  const ran = [];
  await run(ran);
  expect(ran).toEqual(["read-note"]);
});

it("replays a log with them, and does not judge a recording without", async () => {
  const data = [];
  const conversation = openConversation(policy, {
    tools: TOOLS,
    onDecision: (event) => data.push({ toolrail: 1, ...event }),
  });
  await conversation.runStep(
    NAMES.map((tool) => ({ tool, args: {} })),
    () => "ok",
  );
  const replayed = await audit(policy, { name: "log", data });
  expect(replayed).toMatchObject({ violations: [], changes: [], refusals: [{ tool: "erase" }, { tool: "unmarked" }] });

  const messages = [{ role: "assistant", tool_calls: [{ id: "1", function: { name: "read-note", arguments: "{}" } }] }];
  const recorded = await audit(policy, { name: "run", data: { messages } });
  expect(recorded.violations).toEqual([]);
  expect(recorded.notChecked).toEqual(["reads"]);
});
