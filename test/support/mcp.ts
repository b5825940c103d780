import { PassThrough } from "node:stream";
import { Client as NewClient } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { Server } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { definePolicy } from "toolrail";
import { onTestFinished } from "vitest";
import { proxyStreams } from "../../src/hosts/mcp/run-mcp-proxy.ts";

export const CLIENTS = ["SDK 1", "SDK 2", "SDK 2 on revision 2026-07-28"] as const;
export type ClientKind = (typeof CLIENTS)[number] | "SDK 2, negotiating";

const INFO = { name: "test", version: "1.0.0" };

/** An official client, not yet connected. With `elicit` it can show forms. */
export function officialClient(kind: ClientKind, elicit?) {
  const capabilities = elicit ? { elicitation: { form: {} } } : {};
  const old = kind === "SDK 1";
  const mode = { "SDK 2": "legacy", "SDK 2, negotiating": "auto" }[kind] ?? { pin: "2026-07-28" };
  const client = old
    ? new OldClient(INFO, { capabilities })
    : new NewClient(INFO, { capabilities, versionNegotiation: { mode } });
  if (elicit)
    client.setRequestHandler(old ? ElicitRequestSchema : "elicitation/create", ({ params }) => elicit(params));
  const call = async (name, args = {}, options?) => {
    const params = { name, arguments: args };
    const result = await (old ? client.callTool(params, undefined, options) : client.callTool(params, options));
    return { text: result.content.map((block) => block.text).join("\n"), isError: result.isError ?? false };
  };
  return { client, call };
}

export const accept = (approved) => ({ action: "accept", content: { approved } });
export const says = (text, isError = false) => ({ content: [{ type: "text", text }], isError });

/** The proxy in this process, with pipes in place of a client and a server. */
export function proxyOnPipes(policy, options = {}, start?) {
  const [fromClient, toClient, toServer, fromServer] = Array.from({ length: 4 }, () => new PassThrough());
  const exited = new Promise((resolve) => fromServer.on("close", () => resolve(1)));
  const server = { stdin: toServer, stdout: fromServer, exited, stop: () => void fromServer.end() };
  const settings = { perProcess: !options.id, ...options };
  const done = proxyStreams(policy, settings, { input: fromClient, output: toClient }, start ?? (async () => server));
  const ended = done.catch((error) => error);
  const close = () => {
    fromClient.end();
    return ended;
  };
  return { fromClient, toClient, toServer, fromServer, ended, close };
}

/** An official client, the proxy, and an official server that speaks both revisions. `tools` may be changed later. */
export async function connectThroughProxy({ kind, policy, options, tools, execute, elicit }) {
  const proxy = proxyOnPipes(policy, options);
  const makeServer = () => {
    const server = new Server(INFO, { capabilities: { tools: {} }, instructions: "The server's own words." });
    server.setRequestHandler("tools/list", () => ({
      tools: tools.map((name) => ({ name, description: `Does ${name}.`, inputSchema: { type: "object" } })),
    }));
    server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => execute(params.name, params.arguments, mcpReq));
    return server;
  };
  serveStdio(makeServer, { transport: new StdioServerTransport(proxy.toServer, proxy.fromServer) });
  const { client, call } = officialClient(kind, elicit);
  // The SDK's client transport can only spawn a program. Its server transport is the same framing on any two streams.
  const connected = client.connect(new StdioServerTransport(proxy.toClient, proxy.fromClient));
  await Promise.race([connected, proxy.ended.then((error) => Promise.reject(error))]);
  return { ...proxy, client, call };
}

/** `connectThroughProxy` for one test, with a list of the calls that reached the server. */
export async function connectUnder(
  kind: ClientKind,
  rules,
  { execute = () => says("done"), tools = ["look", "pay"], extra, ...rest } = {},
) {
  const ran = [];
  const proxy = await connectThroughProxy({
    kind,
    policy: definePolicy({ version: 1, name: "proxied", rules, ...extra }),
    tools,
    execute(tool, args, request) {
      ran.push([tool, args]);
      return execute(tool, args, request);
    },
    ...rest,
  });
  onTestFinished(proxy.close);
  return { ...proxy, ran };
}
