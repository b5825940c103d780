import { guardConversation, type Hooks } from "toolrail/claude-agent";
import { loadPolicy } from "toolrail/node";

const policy = loadPolicy(new URL("policy.yaml", import.meta.url));

type Query<Options> = (request: { prompt: string; options: Options & { hooks: Hooks } }) => AsyncIterable<unknown>;

/** Gives a coding agent a task, under the policy. Pass `query` from @anthropic-ai/claude-agent-sdk, and its options. */
export async function work<Options extends object>(query: Query<Options>, prompt: string, options: Options) {
  const guard = guardConversation(policy);
  for await (const _message of query({ prompt, options: { ...options, hooks: guard.hooks } })) {
    // Show the messages here.
  }
  return guard.outcome;
}
