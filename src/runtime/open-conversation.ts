import { SetupError } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import type { AgentTools } from "../policy/tool-call-types.ts";
import { BoundPolicy } from "./bound-policy.ts";
import type { Conversation } from "./conversation.ts";
import type { EnforceOptions, OpenOptions } from "./options.ts";

export interface ConversationOptions extends EnforceOptions, OpenOptions {
  /** The agent's tools: their names, or their definitions in any provider's form. */
  readonly tools: AgentTools | readonly object[];
}

/** Starts or resumes a conversation, for a loop of your own. Throws a `SetupError` if the policy can't be enforced. */
export function openConversation(policy: Policy, options: ConversationOptions): Conversation {
  if (options?.tools === undefined)
    throw new SetupError("Pass the agent's `tools`: openConversation(policy, { tools }).");
  checkHasId(options);
  return new BoundPolicy(policy, options).open(options);
}

export function checkHasId({ store, id, state }: EnforceOptions & OpenOptions): void {
  if (!store || id !== undefined || state) return;
  throw new SetupError("A conversation in a `store` needs an `id`, or its limits would start anew each time.");
}
