// As a namespace, so that an older release that lacks a name gets as far as the check of its version.
import * as ai from "ai";
import manifest from "ai/package.json" with { type: "json" };
import { UsageError } from "../../errors.ts";
import type { Policy } from "../../policy/policy.ts";
import { withoutExpressions } from "../../policy/without-expressions.ts";
import { GuardedConversation } from "../../runtime/guarded-conversation.ts";
import type { GuardOptions } from "../../runtime/options.ts";
import { checkPeer } from "../../runtime/peers.ts";
import { withFailedTurnsShown } from "./chat-ui.ts";
import { guardSettings, readSetup } from "./guard-settings.ts";
import { settingsOf } from "./internals.ts";
import type { Settings } from "./types.ts";

export interface AiSdkOptions extends GuardOptions {
  /** Lets refusals quote a rule's CEL in a streamed run, whose parts usually go to a browser. Default: `false`. */
  readonly streamExpressions?: boolean | undefined;
}

/** The AI SDK's entry points, under a policy, for one conversation. */
export class AiSdkConversation extends GuardedConversation {
  readonly #forBrowser: ((message: string) => string) | undefined;

  constructor(policy: Policy, options: AiSdkOptions) {
    super(policy, options);
    this.#forBrowser = options.streamExpressions ? undefined : (message) => withoutExpressions(policy, message);
  }

  readonly generateText: typeof ai.generateText = (async (settings: Settings) =>
    ai.generateText(this.#guard(settings, false).settings)) as never;

  readonly streamText: typeof ai.streamText = ((settings: Settings) =>
    withFailedTurnsShown(ai.streamText(this.#guard(settings, true).settings as never))) as never;

  /** A copy of the agent whose calls belong to this conversation. */
  agent<Agent extends Pick<ai.ToolLoopAgent, "version"> & { readonly settings: object }>(agent: Agent): Agent {
    const own: { prepareCall?: (call: unknown) => Settings | Promise<Settings> | undefined } | undefined =
      settingsOf(agent);
    if (!own) throw new UsageError("agent() takes a ToolLoopAgent. For others, use generateText or streamText.");
    const copy = (streams: boolean): ai.ToolLoopAgent => {
      const prepareCall = async (call: Settings): Promise<Settings> => {
        const { settings, ready } = this.#guard((await own.prepareCall?.(call)) ?? call, streams);
        // An agent replaces `onStart`, which waits for this in other runs.
        await ready();
        return settings;
      };
      return new ai.ToolLoopAgent({ ...own, prepareCall } as never);
    };
    const stream: ai.ToolLoopAgent["stream"] = async (call) => withFailedTurnsShown(await copy(true).stream(call));
    return Object.assign(copy(false), { stream }) as never;
  }

  #guard(settings: Settings, streams: boolean): ReturnType<typeof guardSettings> {
    const run = this.startRun(readSetup(settings));
    // The model reads the same text as the browser: some providers reject a history that comes back changed.
    if (streams && this.#forBrowser) run.reword = this.#forBrowser;
    return guardSettings(run, {
      ...settings,
      stopWhen: settings.stopWhen ?? ai.isStepCount(1),
    });
  }
}

/** Opens one conversation with one user. Make a new one for each: what a call unlocks or spends is kept in it. */
export function guardConversation(policy: Policy, options: AiSdkOptions = {}): AiSdkConversation {
  checkPeer("ai", manifest);
  return new AiSdkConversation(policy, options);
}
