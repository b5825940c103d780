import { createServer } from "node:http";
import { createMCPClient } from "@ai-sdk/mcp";
import { MultiServerMCPClient } from "@langchain/mcp-adapters";
import { MCPClient } from "@mastra/mcp";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { Agent, getAllMcpTools, MCPServerStreamableHttp } from "@openai/agents";
import { createAgent } from "langchain";
import { MultiServerMCPClient as MultiServerMCPClient1 } from "mcp-adapters-1";
import { guardConversation as guardAi } from "toolrail/ai-sdk";
import { toolrailMiddleware } from "toolrail/langchain";
import { guardAgent } from "toolrail/mastra";
import { guardConversation as guardAgents } from "toolrail/openai-agents";
import { afterAll, beforeAll, expect, it } from "vitest";
import { scriptedModel } from "../examples/ai-sdk/scripted-model.ts";
import { ScriptedModel } from "../examples/shared/scripted-model.ts";
import * as agents from "./support/agents-setup.ts";
import { call, policyOf, say } from "./support/langchain-agent.ts";
import { plainAgent } from "./support/mastra-agent.ts";

const text = (value) => ({ type: "text", text: value });
const resource = { type: "resource", resource: { uri: "file:///a.txt", text: "two" } };
const image = { type: "image", mimeType: "image/png", data: "AAAA" };

/** What the server returns, and what rules must see. */
const CASES = {
  blocks: [{ content: [text("one"), image, resource] }, { outcome: "succeeded", text: "one\ntwo" }],
  both: [
    { content: [text("Open.")], structuredContent: { open: true } },
    { text: "Open.", structured: '{"open":true}' },
  ],
  structured: [
    { content: [], structuredContent: { open: true } },
    { outcome: "succeeded", text: '{"open":true}' },
  ],
  flagged: [{ content: [text("No such order")], isError: true }, { outcome: "unknown" }],
};
const NAMES = Object.keys(CASES);

const http = createServer(async (request, response) => {
  if (request.method !== "POST") return void response.writeHead(405).end();
  const server = new Server({ name: "shop", version: "1" }, { capabilities: { tools: {} } });
  const inputSchema = { type: "object", properties: {} };
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: NAMES.map((name) => ({ name, inputSchema })) }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => CASES[params.name][0]);
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  await server.connect(transport);
  await transport.handleRequest(request, response);
});
beforeAll(() => new Promise((resolve) => http.listen(0, "127.0.0.1", resolve)));
afterAll(() => void http.close());

const onLangChain = (Client) => async (url, policy, options) => {
  const client = new Client({ mcpServers: { shop: { url } }, prefixToolNameWithServerName: false });
  const model = new ScriptedModel([NAMES.map((name) => call(name)), "Done."]);
  await createAgent({
    model,
    tools: await client.getTools(),
    middleware: [toolrailMiddleware(policy, options)],
  }).invoke(say());
  await client.close();
};

const onAgents = (configure) => async (url, policy, options) => {
  const server = new MCPServerStreamableHttp({ url, name: "shop" });
  await server.connect();
  const { model } = agents.scripted([NAMES.map((name) => agents.call(name)), "Done."]);
  const agent = new Agent({ name: "Shopper", model, ...(await configure(server)) });
  await guardAgents(policy, { ...options, runner: agents.runner }).run(agent, "Go.");
  await server.close();
};

it.each([
  ["@langchain/mcp-adapters 1", onLangChain(MultiServerMCPClient1)],
  ["@langchain/mcp-adapters 2", onLangChain(MultiServerMCPClient)],
  ["the Agents SDK's getAllMcpTools()", onAgents(async (server) => ({ tools: await getAllMcpTools([server]) }))],
  ["the Agents SDK's mcpServers", onAgents((server) => ({ mcpServers: [server] }))],
  [
    "@mastra/mcp",
    async (url, policy, options) => {
      const client = new MCPClient({ servers: { shop: { url: new URL(url) } } });
      const { agent } = plainAgent("shopper", [NAMES.map((tool) => ({ tool })), "Done."]);
      await guardAgent(policy, agent, options).generate("Go.", { toolsets: await client.listToolsets() });
      await client.disconnect();
    },
  ],
  [
    "@ai-sdk/mcp",
    async (url, policy, options) => {
      const client = await createMCPClient({ transport: { type: "http", url } });
      const model = scriptedModel(() => ({ calls: NAMES.map((tool) => ({ tool, args: {}, id: tool })) }));
      await guardAi(policy, options).generateText({ model, tools: await client.tools(), prompt: "Go." });
      await client.close();
    },
  ],
])("reads an MCP result alike through %s", async (_, run) => {
  const results = {};
  const onDecision = (event) => event.type === "result" && Object.assign(results, { [event.tool]: event });
  await run(`http://127.0.0.1:${http.address().port}/mcp`, policyOf({}), { onDecision });
  expect(results).toMatchObject(Object.fromEntries(NAMES.map((name) => [name, CASES[name][1]])));
});
