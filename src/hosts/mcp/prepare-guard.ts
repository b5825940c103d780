import { randomUUID } from "node:crypto";
import { SetupError } from "../../errors.ts";
import { errorMessage } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { printable } from "../../printable.ts";
import { listed } from "../../rules/words.ts";
import { BoundPolicy } from "../../runtime/bound-policy.ts";
import { refuseOpenOptions } from "../../runtime/check-open-options.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import type { EnforceOptions, OpenOptions } from "../../runtime/options.ts";
import { memoryStore } from "../../state/memory-store.ts";
import type { Fields } from "./json-rpc.ts";

export interface ProxyOptions extends Omit<EnforceOptions, "selector">, Omit<OpenOptions, "state"> {
  /** Accepts that limits and bans start anew whenever the client starts the proxy again. */
  readonly perProcess?: boolean | undefined;
}

export interface Guard {
  readonly boundPolicy: BoundPolicy;
  readonly conversation: Conversation;
}

/** Checks all that can be checked before the server starts. `bind` checks the rest, against the server's tools. */
export function prepareGuard(
  policy: Policy,
  { id: storedId, context, perProcess, ...options }: ProxyOptions,
): { prompt: string; bind: (tools: readonly Fields[]) => Guard } {
  refuseOpenOptions(options, "The MCP proxy", {
    state: "Keep the conversation in a `store`, under an `id`.",
    conversation: "Name it with `id`.",
  });
  if (storedId !== undefined && !options.store)
    throw new SetupError("--conversation needs --store: without one, each start would begin the conversation anew.");
  if (storedId !== undefined && perProcess)
    throw new SetupError("--conversation outlasts the process, and --per-process does not. Give one of them.");
  if (storedId === "") throw new SetupError("--conversation must not be empty.");
  const id = storedId ?? `mcp-${randomUUID()}`;
  const lacks = ["turns", "answers", "selector", "messages", ...(options.facts ? [] : ["loaders" as const])] as const;
  const settings = { ...options, host: "toolrail mcp", lacks, addsThinkTool: true, fallbackStore: memoryStore() };
  const { prompt, needsEarlierTurns } = new BoundPolicy(policy, { ...settings, tools: [], partialTools: true });
  if (needsEarlierTurns.length > 0 && storedId === undefined && !perProcess) throw forgetful(needsEarlierTurns);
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
    `${names} would start anew whenever the client restarts the proxy. To keep what is spent and banned, add --store FOLDER/ and --conversation ID. To accept that, add --per-process. In code, these are \`store\`, \`id\` and \`perProcess\`.`,
  );
}
