// As a namespace, so that an older release that lacks a name gets as far as the check of its version.
import * as ai from "ai";
import manifest from "ai/package.json" with { type: "json" };
import { UsageError } from "../../errors.ts";
import type { Policy } from "../../policy/policy.ts";
import { GuardedConversation } from "../../runtime/guarded-conversation.ts";
import type { GuardOptions } from "../../runtime/options.ts";
import { checkPeer } from "../../runtime/peers.ts";
import { guardSettings, readSetup } from "./guard-settings.ts";
import type { Settings } from "./types.ts";

/** The AI SDK's entry points, under a policy, for one conversation. */
export class AiSdkConversation extends GuardedConversation {
  readonly generateText: typeof ai.generateText = (async (settings: Settings) =>
    ai.generateText(this.#guard(settings).settings)) as never;

  readonly streamText: typeof ai.streamText = ((settings: Settings) =>
    ai.streamText(this.#guard(settings).settings as never)) as never;

  /** A copy of the agent whose calls belong to this conversation. */
  agent<Agent extends Pick<ai.ToolLoopAgent, "version"> & { readonly settings: object }>(agent: Agent): Agent {
    if (!agent?.settings)
      throw new UsageError("agent() takes a ToolLoopAgent. For others, use generateText or streamText.");
    const own = agent.settings as { prepareCall?: (call: unknown) => Settings | Promise<Settings> | undefined };
    const prepareCall = async (call: Settings): Promise<Settings> => {
      const { settings, ready } = this.#guard((await own.prepareCall?.(call)) ?? call);
      // An agent replaces `onStart`, which waits for this in other runs.
      await ready();
      return settings;
    };
    return new ai.ToolLoopAgent({ ...own, prepareCall } as never) as never;
  }

  #guard(settings: Settings): ReturnType<typeof guardSettings> {
    return guardSettings(this.startRun(readSetup(settings)), {
      ...settings,
      stopWhen: settings.stopWhen ?? ai.isStepCount(1),
    });
  }
}

/** Opens one conversation with one user. Make a new one for each: what a call unlocks or spends is kept in it. */
export function guardConversation(policy: Policy, options: GuardOptions = {}): AiSdkConversation {
  checkPeer("ai", manifest);
  return new AiSdkConversation(policy, options);
}
