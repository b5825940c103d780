import { randomUUID } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { type EnforceOptions, Enforcer } from "../../conversation/enforcer.ts";
import { memoryStore } from "../../conversation/memory-store.ts";
import { errorMessage } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { Peer } from "./peer.ts";
import { readLines } from "./read-lines.ts";
import { Relay } from "./relay.ts";
import { startServer } from "./server-process.ts";
import { ServerTools } from "./server-tools.ts";

export interface McpProxyOptions extends Omit<EnforceOptions, "selector"> {
  /** The server's program and its arguments. */
  readonly command: readonly string[];
  /** The id of the conversation that all calls belong to. Default: a new one. */
  readonly conversation?: string;
  readonly context?: Record<string, unknown>;
  /** Tools that the policy names and this server may not list: another server's, or ones that it adds later. */
  readonly otherTools?: readonly string[];
  /** Stops the server at once. */
  readonly signal?: AbortSignal;
}

/** How long open calls may go on after the client has closed its side, and then how long the server has to exit. */
const LAST_CALLS_MS = 10_000;
const EXIT_MS = 2000;

/**
 * Starts an MCP server and stands between it and the client on this process's standard input and output.
 * Resolves when the client leaves or `signal` fires. Rejects if the server ends first.
 */
export function runMcpProxy(policy: Policy, options: McpProxyOptions): Promise<void> {
  return proxyStreams(policy, options, process.stdin, process.stdout);
}

export async function proxyStreams(
  policy: Policy,
  { command, conversation: id = `mcp-${randomUUID()}`, context, otherTools = [], signal, ...options }: McpProxyOptions,
  input: Readable,
  output: Writable,
): Promise<void> {
  const lacks = ["turns", "answers", "selector"] as const;
  const settings = { ...options, host: "toolrail mcp", lacks, fallbackStore: memoryStore() };
  // Whatever can be checked without the server's tools is checked before it starts.
  const { prompt } = new Enforcer(policy, { ...settings, tools: [], partialTools: true });

  const child = await startServer(command);
  const client = new Peer(output);
  const server = new Peer(child.stdin);
  const tools = new ServerTools(server, (listed) => {
    const others = otherTools.filter((name) => !listed.some((tool) => tool.name === name));
    try {
      const enforcer = new Enforcer(policy, { ...settings, tools: [...listed, ...others] });
      return { enforcer, conversation: enforcer.open({ id, context }) };
    } catch (error) {
      const message = `${errorMessage(error)}\nIf a tool is another server's, or is added later, list it in --other-tools.`;
      console.error(message);
      throw new Error(message);
    }
  });
  const relay = new Relay(client, server, tools, prompt);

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
  if (fault) throw new Error(fault);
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
