import { AsyncLocalStorage } from "node:async_hooks";
import type { Conversation } from "../../conversation/conversation.ts";
import { SetupError } from "../../conversation/enforcer.ts";
import type { Store } from "../../conversation/store.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Rail } from "./rail.ts";
import { type Tool, withInvoke } from "./tools.ts";

interface Guard {
  readonly policy: Policy;
  readonly store: Store | undefined;
  /** The tool without its gate. */
  readonly inner: Tool;
}

/** A gated call under way. */
interface Running {
  readonly policy: Policy;
  readonly conversation: Conversation;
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

/** The conversation of the gated call that this code runs inside, however deep. */
export function enclosingConversation(policy: Policy): Conversation | undefined {
  let call = running.getStore();
  // What is recorded after a call has returned would never reach the checkpoint.
  while (call && (call.policy !== policy || call.returned)) call = call.outer;
  return call?.conversation;
}

/** The tool, running so that the guarded tools that it reaches join its conversation. */
export function enclosing(tool: Tool, policy: Policy, conversation: Conversation): Tool {
  return withInvoke(tool, async (input, config) => {
    const call: Running = { policy, conversation, outer: running.getStore(), returned: false };
    try {
      return await running.run(call, () => tool.invoke(input, config));
    } finally {
      call.returned = true;
    }
  });
}

/** The tool to run once a rail has judged its call. A guard of the same policy is taken off, so the call counts once. */
export function handOver(tool: Tool, { policy, options }: Rail, conversation: Conversation, hasId: boolean): Tool {
  if (!guardedPolicies.has(policy)) return tool;
  // A subagent with a rail of its own shares no memory with its caller unless they have a thread: the guard stays on.
  if (!hasId && enclosingConversation(policy)) return tool;
  const guard = guards.get(tool);
  if (guard?.policy !== policy) return enclosing(tool, policy, conversation);
  if (guard.store && guard.store !== options.store) {
    throw new SetupError(
      `guardTools has a store that the agent running ${tool.name} does not, so each would keep its own counts. ` +
        "Pass the same `store` to both.",
    );
  }
  return enclosing(guard.inner, policy, conversation);
}
