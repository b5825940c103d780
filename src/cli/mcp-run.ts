import { Console } from "node:console";
import { UsageError } from "../errors.ts";
import { runMcpProxy } from "../hosts/mcp/run-mcp-proxy.ts";
import { importLoaders } from "../node/import-loaders.ts";
import { importPolicy } from "../node/import-policy.ts";
import { decisionLog } from "../observe/decision-log.ts";
import type { DecisionEvent } from "../observe/events.ts";
import { noticesOf } from "../observe/notices.ts";
import { printable } from "../printable.ts";
import type { McpFlags } from "./host-flags.ts";
import { openStore } from "./open-store.ts";
import { readContext } from "./read-context.ts";

export async function runMcpCommand(command: string[], flags: McpFlags): Promise<void> {
  const { conversation: id, perProcess, url, mode, unenforced, otherTools } = flags;
  const headers = readHeaders(flags);
  // What a policy's functions log must not reach the client.
  Object.assign(console, new Console(process.stderr));
  const policy = await importPolicy(flags.policy);
  const context = flags.context === undefined ? undefined : readContext(flags.context);
  const facts = flags.facts === undefined ? undefined : await importLoaders(flags.facts);
  const log = flags.log === undefined ? undefined : decisionLog(flags.log);
  const onDecision = (event: DecisionEvent): void => {
    log?.(event);
    for (const notice of noticesOf(event)) console.error(printable(notice));
  };
  const store = flags.store === undefined ? undefined : await openStore(flags.store);
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stop.abort());
  try {
    const options = { context, facts, store, id, perProcess, mode, unenforced, otherTools, onDecision };
    await runMcpProxy(policy, { ...options, command, url, headers, signal: stop.signal });
  } finally {
    await store?.close();
  }
}

function readHeaders({ tokenEnv, headerEnv = [] }: McpFlags): Record<string, string> {
  // The errors do not repeat the flag's value: it may be the secret itself, given by mistake.
  const read = (flag: string, variable = ""): string => {
    const value = Object.hasOwn(process.env, variable) ? process.env[variable]?.trim() : undefined;
    if (value) return value;
    throw new UsageError(
      `${flag} names an environment variable that is not set. Give its name, without a $, and set it in the \`env\` of this server in the client's configuration.`,
    );
  };
  const headers = headerEnv.map((pair, index): [string, string] => {
    const [, name, variable] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
    if (name === undefined) throw new UsageError("--header-env takes NAME=VARIABLE, as in X-Api-Key=MY_KEY.");
    return [name, read(`--header-env number ${index + 1}`, variable)];
  });
  if (tokenEnv !== undefined) headers.push(["Authorization", `Bearer ${read("--token-env", tokenEnv)}`]);
  if (new Set(headers.map(([name]) => name.toLowerCase())).size < headers.length)
    throw new UsageError("Two of --header-env and --token-env set the same header. Keep one.");
  return Object.fromEntries(headers);
}
