import { randomUUID } from "node:crypto";
import { SetupError } from "../../errors.ts";
import { errorMessage } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { printable } from "../../printable.ts";
import { listed } from "../../rules/words.ts";
import { BoundPolicy } from "../../runtime/bound-policy.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import type { EnforceOptions } from "../../runtime/options.ts";
import { memoryStore } from "../../state/memory-store.ts";
import type { Fields } from "./json-rpc.ts";

export interface GuardOptions extends Omit<EnforceOptions, "selector"> {
  /** The id of the conversation that all calls belong to. Needs a `store`. Default: a new one. */
  readonly conversation?: string;
  /** Accepts that limits and bans start anew whenever the client starts the proxy again. */
  readonly perProcess?: boolean | undefined;
  readonly context?: Record<string, unknown> | undefined;
}

export interface Guard {
  readonly boundPolicy: BoundPolicy;
  readonly conversation: Conversation;
}

/** Checks all that can be checked before the server starts. `bind` checks the rest, against the server's tools. */
export function prepareGuard(
  policy: Policy,
  { conversation, context, perProcess, ...options }: GuardOptions,
): { prompt: string; bind: (tools: readonly Fields[]) => Guard } {
  if (conversation !== undefined && !options.store) {
    throw new SetupError("--conversation needs --store: without one, each start would begin the conversation anew.");
  }
  if (conversation !== undefined && perProcess)
    throw new SetupError("--conversation outlasts the process, and --per-process does not. Give one of them.");
  const id = conversation ?? `mcp-${randomUUID()}`;
  const lacks = ["turns", "answers", "selector", "messages"] as const;
  const settings = { ...options, host: "toolrail mcp", lacks, addsThinkTool: true, fallbackStore: memoryStore() };
  const { prompt, outlivesTurn } = new BoundPolicy(policy, { ...settings, tools: [], partialTools: true });
  if (outlivesTurn.length > 0 && conversation === undefined && !perProcess) throw forgetful(outlivesTurn);
  // A tool that the server takes away is no misspelling, and must not stop the others.
  const known = new Map<unknown, Fields>();

  function bind(tools: readonly Fields[]): Guard {
    for (const tool of tools) known.set(tool.name, tool);
    try {
      const boundPolicy = new BoundPolicy(policy, { ...settings, tools: [...known.values()] });
      return { boundPolicy, conversation: boundPolicy.open({ id, context }) };
    } catch (error) {
      const hint = "\nIf a tool is another server's, or is added later, list it in --other-tools.";
      throw misfit(errorMessage(error) + (tools.some(({ name }) => name === policy.thinkTool?.name) ? "" : hint));
    }
  }
  return { prompt, bind };
}

/** Printed too, since a client may not show the error that it gets. */
function misfit(message: string): Error {
  console.error(printable(message));
  return new SetupError(message);
}

function forgetful(rules: readonly string[]): SetupError {
  const names = listed(
    rules.map((id) => `"${id}"`),
    "and",
  );
  return new SetupError(
    `${names} would start anew whenever the client restarts the proxy. To keep what is spent and banned, add --store FOLDER/ and --conversation ID. To accept that, add --per-process (in code, \`perProcess: true\`).`,
  );
}
