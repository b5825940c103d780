import type { Readable, Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { SetupError, ToolrailError } from "../../errors.ts";
import { errorMessage } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { Peer } from "./peer.ts";
import { type ProxyOptions, prepareGuard } from "./prepare-guard.ts";
import { readLines } from "./read-lines.ts";
import { Relay } from "./relay.ts";
import type { RemoteAddress } from "./remote-address.ts";
import { connectRemote } from "./remote-server.ts";
import { type ServerProcess, startServer } from "./server-process.ts";
import { ServerTools } from "./server-tools.ts";

export interface McpProxyOptions extends ProxyOptions, Partial<RemoteAddress> {
  /** The server's program and its arguments. Give this or `url`. */
  readonly command?: readonly string[] | undefined;
  /** Stops the server at once. */
  readonly signal?: AbortSignal | undefined;
}

/** How long open calls may go on after the client has closed its side, and then how long the server has to exit. */
const LAST_CALLS_MS = 10_000;
const EXIT_MS = 2000;

/**
 * Starts or reaches an MCP server, and stands between it and the client on this process's standard input and output.
 * Resolves when the client leaves or `signal` fires. Rejects if the server ends first.
 */
export async function runMcpProxy(
  policy: Policy,
  { command = [], url, headers, ...options }: McpProxyOptions,
): Promise<void> {
  if ((url === undefined) === (command.length === 0))
    throw new SetupError(
      "Name one MCP server: a command, as in `toolrail mcp --policy FILE -- COMMAND...`, or --url URL.",
    );
  if (url === undefined && Object.keys(headers ?? {}).length > 0)
    throw new SetupError("Headers go with --url. A server that the proxy starts inherits its environment.");
  const start = () => (url === undefined ? startServer(command) : connectRemote({ url, headers }));
  await proxyStreams(policy, options, { input: process.stdin, output: process.stdout }, start);
}

export async function proxyStreams(
  policy: Policy,
  { signal, ...options }: Omit<McpProxyOptions, "command" | "url" | "headers">,
  { input, output }: { readonly input: Readable; readonly output: Writable },
  start: () => Promise<ServerProcess>,
): Promise<void> {
  const { prompt, bind } = prepareGuard(policy, options);
  const child = await start();
  const client = new Peer(output);
  const server = new Peer(child.stdin);
  const relay = new Relay(client, server, new ServerTools(server, bind), prompt);

  let leaving = false;
  const stop = (): void => {
    leaving = true;
    child.stop(0);
  };
  signal?.addEventListener("abort", stop);
  if (signal?.aborted) stop();

  let fault: string | undefined;
  pump(input, (line) => relay.fromClient(line)).then(async (problem) => {
    if (server.gone) return;
    leaving = true;
    if (problem) fault = `The MCP client was cut off: ${problem}.`;
    client.close(new Error("The client has gone."));
    await Promise.race([relay.drain(), setTimeout(LAST_CALLS_MS, undefined, { ref: false })]);
    child.stop(EXIT_MS);
  });

  const problem = await pump(child.stdout, (line) => relay.fromServer(line));
  child.stop(EXIT_MS);
  const ending = await child.exited;
  const how = typeof ending === "number" ? `exited with code ${ending}` : `was ended by ${ending}`;
  const reason = problem ? `The MCP server was cut off: ${problem}.` : `The MCP server ${how}.`;
  if (problem || !leaving) fault = reason;
  await relay.serverEnded(new Error(reason));
  signal?.removeEventListener("abort", stop);
  input.destroy();
  if (fault) throw new ToolrailError("mcp", fault);
}

/** Reads to the end, and gives what went wrong, if anything did. */
async function pump(input: Readable, onLine: (line: string) => void): Promise<string | undefined> {
  try {
    for await (const line of readLines(input)) onLine(line);
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ERR_STREAM_PREMATURE_CLOSE" ? undefined : errorMessage(error);
  }
}
