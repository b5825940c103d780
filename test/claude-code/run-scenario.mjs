import { query } from "@anthropic-ai/claude-agent-sdk";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { serveApi } from "./scripted-api.mjs";

const PREFIX = "mcp__stage__";
/** Scenarios name tools without a server. */
const plain = (value) => JSON.parse(JSON.stringify(value).replaceAll(PREFIX, ""));

/** One run of a conformance scenario. The model, the tools, the person and the hooks all answer from the test. */
export async function run({ session, isNew, prompt, tools, events }, ask) {
  const { url } = await serveApi(async ({ messages, tools: offered }) => {
    if (offered.length === 0) return "A title";
    const response = await ask("model", plain(messages));
    return Array.isArray(response) ? response.map(([tool, ...rest]) => [PREFIX + tool, ...rest]) : response;
  });
  const instance = new McpServer({ name: "stage", version: "1" }, { capabilities: { tools: {} } });
  const listed = tools.map((name) => ({
    name,
    inputSchema: { type: "object" },
    _meta: { "anthropic/alwaysLoad": true },
  }));
  instance.server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listed }));
  instance.server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const { text, isError } = await ask("execute", params.name, params.arguments);
    return { content: [{ type: "text", text }], isError };
  });
  const options = {
    [isNew ? "sessionId" : "resume"]: session,
    env: { ...process.env, ANTHROPIC_BASE_URL: url },
    settingSources: [],
    permissionMode: "default",
    tools: ["Read"],
    mcpServers: { stage: { type: "sdk", name: "stage", instance } },
    allowedTools: tools.map((name) => PREFIX + name),
    hooks: Object.fromEntries(events.map((name) => [name, [{ hooks: [(event) => ask("hook", plain(event))] }]])),
    canUseTool: async (tool, args) => {
      const message = await ask("reject", plain(tool), args);
      return message ? { behavior: "deny", message } : { behavior: "allow" };
    },
  };
  try {
    for await (const _ of query({ prompt, options }));
  } catch (error) {
    return error.message;
  }
}
