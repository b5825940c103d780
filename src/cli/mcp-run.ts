import { Console } from "node:console";
import { runMcpProxy } from "../hosts/mcp/run-mcp-proxy.ts";
import { importPolicy } from "../node/import-policy.ts";
import { decisionLog } from "../observe/decision-log.ts";
import type { DecisionEvent } from "../observe/events.ts";
import { noticesOf } from "../observe/notices.ts";
import { printable } from "../printable.ts";
import type { McpFlags } from "./host-flags.ts";
import { openStore } from "./open-store.ts";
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
    for (const notice of noticesOf(event)) console.error(printable(notice));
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
