import { Console } from "node:console";
import { UsageError } from "../errors.ts";
import { runMcpProxy } from "../hosts/mcp/run-mcp-proxy.ts";
import { importPolicy } from "../node/import-policy.ts";
import { decisionLog } from "../observe/decision-log.ts";
import type { DecisionEvent } from "../observe/events.ts";
import { printable } from "../printable.ts";
import type { DurableStore } from "../stores/durable-store.ts";
import type { McpFlags } from "./mcp.ts";
import { readContext } from "./read-context.ts";

export async function runMcpCommand(command: string[], flags: McpFlags): Promise<void> {
  const { conversation, mode, unenforced, otherTools } = flags;
  // What a policy's functions log must not reach the client.
  Object.assign(console, new Console(process.stderr));
  const policy = await importPolicy(flags.policy);
  const context = flags.context === undefined ? undefined : readContext(flags.context);
  const log = flags.log === undefined ? undefined : decisionLog(flags.log);
  const onDecision = (event: DecisionEvent): void => {
    log?.(event);
    tellOperator(event);
  };
  const store = flags.store === undefined ? undefined : await openStore(flags.store);
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stop.abort());
  try {
    const options = { context, store, conversation, mode, unenforced, otherTools, onDecision };
    await runMcpProxy(policy, { ...options, command, signal: stop.signal });
  } finally {
    await store?.close();
  }
}

/** The model is told of refusals. Without a log, nobody would hear of these. */
function tellOperator(event: DecisionEvent): void {
  const tell = (text: string): void => console.error(printable(`toolrail: ${text}`));
  if (event.type === "error") tell(event.message);
  if (event.type !== "call") return;
  for (const { rule, error, warning } of event.reasons) {
    if (error !== undefined) tell(`${rule} could not be checked for ${event.tool}: ${error}`);
    else if (warning) tell(`warning: ${event.tool} breaks ${rule}`);
  }
}

async function openStore(location: string): Promise<DurableStore> {
  if (/^\s*postgres(ql)?:/i.test(location)) {
    return (await import("../stores/postgres.ts").catch(missingDriver("pg"))).postgresStore(location);
  }
  if (location.includes("://")) throw new UsageError("--store takes the path of a SQLite file, or a postgres:// URL.");
  return (await import("../stores/sqlite.ts").catch(missingDriver("libsql"))).sqliteStore(location);
}

function missingDriver(name: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new UsageError(`This --store needs a driver. Install it beside toolrail: npm install ${name}`, {
      cause: error,
    });
  };
}
