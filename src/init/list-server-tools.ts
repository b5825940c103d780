import { ToolrailError } from "../errors.ts";
import { type Fields, fields } from "../hosts/mcp/json-rpc.ts";
import { Peer } from "../hosts/mcp/peer.ts";
import { readLines } from "../hosts/mcp/read-lines.ts";
import { ownEnvelope } from "../hosts/mcp/revisions.ts";
import { startServer } from "../hosts/mcp/server-process.ts";
import { listTools } from "../hosts/mcp/server-tools.ts";
import { parseJsonOrText } from "../json.ts";

/** Long enough for `npx` to install the server first. */
const TIME_LIMIT_SECONDS = 120;
const EXIT_MS = 1000;
const CLIENT = { name: "toolrail init", version: "1" };

/** Starts a stdio MCP server, lists its tools and stops it. No tool is called. */
export async function listServerTools(command: readonly string[]): Promise<Fields[]> {
  const child = await startServer(command);
  const server = new Peer(child.stdin);
  const giveUp = (reason: string): void =>
    server.close(new ToolrailError("mcp", `The MCP server did not list its tools: ${reason}.`));
  const timer = setTimeout(giveUp, TIME_LIMIT_SECONDS * 1000, `it was silent for ${TIME_LIMIT_SECONDS} seconds`);
  const listen = async (): Promise<void> => {
    for await (const line of readLines(child.stdout)) {
      const message = fields(parseJsonOrText(line));
      if (!server.takeResponse(message) && message.method === "ping") server.send({ id: message.id, result: {} });
    }
  };
  listen().then(
    () => giveUp("it exited"),
    (error) => giveUp(error.code === "ERR_STREAM_PREMATURE_CLOSE" ? "it exited" : error.message),
  );
  try {
    const greeting = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: CLIENT };
    // A server that speaks only the newer revision has no `initialize`.
    if ("error" in (await server.request("initialize", greeting))) return await listTools(server, ownEnvelope(CLIENT));
    server.send({ method: "notifications/initialized" });
    return await listTools(server, {});
  } finally {
    clearTimeout(timer);
    child.stop(EXIT_MS);
    await child.exited;
  }
}
