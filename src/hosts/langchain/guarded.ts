import { AsyncLocalStorage } from "node:async_hooks";
import { SetupError } from "../../errors.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import type { Store } from "../../state/store.ts";
import type { LangChainAgent, Opened } from "./agent.ts";
import type { Batch } from "./batch.ts";
import { type Tool, withInvoke } from "./tools.ts";

interface Guard {
  readonly policy: Policy;
  readonly store: Store | undefined;
  /** The tool without its gate. */
  readonly inner: Tool;
}

/** The conversation that a guarded tool's call belongs to. */
export interface Home {
  readonly conversation: Conversation;
  readonly store: Store;
  /** The steps of guarded calls that have not ended. */
  readonly batches: Set<Batch>;
}

/** A gated call under way. */
interface Running extends Home {
  readonly policy: Policy;
  readonly outer: Running | undefined;
  returned: boolean;
}

const guards = new WeakMap<Tool, Guard>();
const guardedPolicies = new WeakSet<Policy>();
const running = new AsyncLocalStorage<Running>();

export function registerGuard(tool: Tool, guard: Guard): void {
  guards.set(tool, guard);
  guardedPolicies.add(guard.policy);
}

export function guardOf(tool: Tool): Guard | undefined {
  return guards.get(tool);
}

/** That of the gated call that this code runs inside, however deep. */
export function enclosingHome(policy: Policy): Home | undefined {
  let call = running.getStore();
  // What is recorded after a call has returned would never reach the checkpoint.
  while (call && (call.policy !== policy || call.returned)) call = call.outer;
  return call;
}

/** Whether this code runs inside a call of that conversation, under any policy. */
export function isInsideCall(store: Store, id: string | undefined): boolean {
  let call = running.getStore();
  while (call && (call.store !== store || call.conversation.id !== id)) call = call.outer;
  return call !== undefined;
}

/** The tool, running so that the guarded tools that it reaches join its conversation. */
export function enclosing(tool: Tool, policy: Policy, { conversation, store }: Omit<Home, "batches">): Tool {
  return withInvoke(tool, async (input, config) => {
    const call: Running = {
      policy,
      conversation,
      store,
      batches: new Set(),
      outer: running.getStore(),
      returned: false,
    };
    try {
      const output = await running.run(call, () => tool.invoke(input, config));
      await endIdle(call.batches);
      return output;
    } finally {
      call.returned = true;
    }
  });
}

/** Ends the steps whose remaining calls never came, as when other middleware answered them. */
export async function endIdle(batches: Set<Batch>): Promise<void> {
  for (const batch of batches) {
    if (batch.isBusy) continue;
    batches.delete(batch);
    // An interrupted step is taken up again by the run that resumes it.
    if (await batch.settled()) await batch.step.end();
  }
}

/** The tool to run once an agent has judged its call. A guard of the same policy is taken off, so the call counts once. */
export function handOver(tool: Tool, { policy }: LangChainAgent, opened: Opened): Tool {
  if (!guardedPolicies.has(policy)) return opened.isStored ? enclosing(tool, policy, opened) : tool;
  // A subagent's own middleware may keep its counts apart from its caller's. The guard then stays on, and keeps those.
  const caller = enclosingHome(policy);
  if (caller && (caller.store !== opened.store || caller.conversation.id !== opened.conversation.id)) return tool;
  const guard = guards.get(tool);
  if (guard?.policy !== policy) return enclosing(tool, policy, opened);
  if (guard.store && guard.store !== opened.store) {
    throw new SetupError(
      `guardTools has a store that the agent running ${tool.name} does not, so each would keep its own counts. ` +
        "Pass the same `store` to both.",
    );
  }
  return enclosing(guard.inner, policy, opened);
}
