import { type MCPServer, MCPServerSSE, MCPServerStdio, MCPServerStreamableHttp } from "@openai/agents-core";
import type { Ending } from "../../engine/ending.ts";
import { readMcpResult } from "../../engine/read-output.ts";
import { outputText } from "../../json.ts";
import { warnOnce } from "../../runtime/warn-once.ts";
import { withSpanSigns } from "./internals.ts";

// The SDK hands back a tool's exception, and an MCP server's error, as an ordinary output. Neither may unlock anything.

export type Invoked = { readonly ending: Ending } & ({ readonly output: unknown } | { readonly error: unknown });

/** Each MCP result, by what the SDK passes on of it: its list of blocks, or its only block. */
const mcpResults = new WeakMap<object, Record<string, unknown>>();
const watched = new WeakSet<object>();

/** Calls a tool, and tells how it really ended. After `signal`, nobody sees its output, so its outcome is unknown. */
export async function invokeWatched(invoke: () => Promise<unknown>, signal: AbortSignal | undefined): Promise<Invoked> {
  try {
    const { output, threw, isMcp } = await withSpanSigns(invoke);
    if (signal?.aborted) return { output, ending: { thrown: signal.reason } };
    if (threw) return { output, ending: { thrown: new Error(outputText(output)) } };
    const result = mcpResults.get(Object(output));
    if (result) return { output, ending: { output: readMcpResult(result) } };
    const isUnseen = isMcp && typeof output === "object";
    if (isUnseen)
      warnOnce("The results of an MCP server of your own class unlock nothing. List it in the agent's `mcpServers`.");
    return { output, ending: { output, isError: isUnseen } };
  } catch (error) {
    return { error, ending: { thrown: error } };
  }
}

/** The tools that `getAllMcpTools()` makes hide their server, so the SDK's classes are watched, and any others given. */
export function watchServers(servers: readonly MCPServer[]): void {
  const classes = [MCPServerStdio, MCPServerStreamableHttp, MCPServerSSE];
  const others = servers.filter((server) => !classes.some((type) => server.constructor === type));
  for (const target of [...classes.map(({ prototype }) => prototype), ...others]) {
    if (watched.has(target)) continue;
    watched.add(target);
    for (const name of ["callTool", "callToolResult"] as const) {
      const own = target[name] as ((...args: unknown[]) => Promise<unknown>) | undefined;
      if (!own) continue;
      const value = async function (this: unknown, ...args: unknown[]): Promise<unknown> {
        return note(await own.apply(this, args));
      };
      Object.defineProperty(target, name, { value, writable: true, configurable: true });
    }
  }
}

/** `callTool` gives the list of blocks, with the result's other fields hidden on it. */
function note(returned: unknown): unknown {
  const content: unknown = Array.isArray(returned) ? returned : Object(returned).content;
  if (!Array.isArray(content)) return returned;
  const { structuredContent, isError } = { ...mcpResults.get(content), ...fieldsOf(content), ...fieldsOf(returned) };
  for (const key of [content, Object(content[0])]) mcpResults.set(key, { content, structuredContent, isError });
  return returned;
}

function fieldsOf(value: unknown): Record<string, unknown> {
  const fields = ["structuredContent", "isError"].map((key) => [key, Object(value)[key]]);
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
}
