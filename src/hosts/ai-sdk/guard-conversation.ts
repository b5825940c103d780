import { generateText, isStepCount, streamText, ToolLoopAgent } from "ai";
import { UsageError } from "../../errors.ts";
import type { Policy } from "../../policy/policy.ts";
import { GuardedConversation } from "../../runtime/guarded-conversation.ts";
import type { GuardOptions } from "../../runtime/options.ts";
import { guardSettings, readSetup } from "./guard-settings.ts";
import type { Settings } from "./types.ts";

/** The AI SDK's entry points, under a policy, for one conversation. */
export class AiSdkConversation extends GuardedConversation {
  readonly generateText: typeof generateText = (async (settings: Settings) =>
    generateText(this.#guard(settings).settings)) as never;

  readonly streamText: typeof streamText = ((settings: Settings) =>
    streamText(this.#guard(settings).settings as never)) as never;

  /** A copy of the agent whose calls belong to this conversation. */
  agent<Agent extends Pick<ToolLoopAgent, "version"> & { readonly settings: object }>(agent: Agent): Agent {
    if (!agent?.settings)
      throw new UsageError("agent() takes a ToolLoopAgent. For others, use generateText or streamText.");
    const own = agent.settings as { prepareCall?: (call: unknown) => Settings | Promise<Settings> | undefined };
    const prepareCall = async (call: Settings): Promise<Settings> => {
      const { settings, ready } = this.#guard((await own.prepareCall?.(call)) ?? call);
      // An agent replaces `onStart`, which waits for this in other runs.
      await ready();
      return settings;
    };
    return new ToolLoopAgent({ ...own, prepareCall } as never) as never;
  }

  #guard(settings: Settings): ReturnType<typeof guardSettings> {
    return guardSettings(this.startRun(readSetup(settings)), {
      ...settings,
      stopWhen: settings.stopWhen ?? isStepCount(1),
    });
  }
}

/** Opens one conversation with one user. Make a new one for each: what a call unlocks or spends is kept in it. */
export function guardConversation(policy: Policy, options: GuardOptions = {}): AiSdkConversation {
  return new AiSdkConversation(policy, options);
}
