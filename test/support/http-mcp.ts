import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { createMcpHandler, Server, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";

/**
 * The official server on loopback: with a session for a client up to 2025-11-25, and with none for a later one.
 * `intercept` may answer a request in its place.
 */
export async function serveHttp({ tools, execute, intercept }) {
  const makeServer = () => {
    const server = new Server({ name: "remote", version: "1" }, { capabilities: { tools: { listChanged: true } } });
    server.setRequestHandler("tools/list", () => ({ tools }));
    server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => execute(params.name, params.arguments, mcpReq));
    return server;
  };
  const modern = createMcpHandler(makeServer, { legacy: "reject" });
  const session = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  const sessionServer = makeServer();
  await sessionServer.connect(session);

  const requests = [];
  const http = createServer(async (incoming, outgoing) => {
    const { method, headers } = incoming;
    const body = await text(incoming);
    const seen = { method, headers, body, message: JSON.parse(body || "{}") };
    requests.push(seen);
    if (intercept?.(seen, outgoing)) return;
    const gone = new AbortController();
    outgoing.on("close", () => outgoing.writableFinished || gone.abort());
    const request = new Request(url, { method, headers, body: body || undefined, signal: gone.signal });
    const response = await (headers["mcp-method"] ? modern.fetch(request) : session.handleRequest(request));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    Readable.from(response.body ?? [])
      .on("error", () => outgoing.destroy())
      .pipe(outgoing);
  });
  await new Promise((resolve) => http.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${http.address().port}/mcp`;
  onTestFinished(async () => {
    http.close().closeAllConnections();
    await Promise.all([sessionServer.close(), modern.close()]);
  });
  const callsOf = (tool) => requests.filter(({ message }) => message.params?.name === tool);
  return { url, requests, callsOf, sessionServer, dropConnections: () => http.closeAllConnections() };
}
