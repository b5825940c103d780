import type { TurnEnd } from "../../engine/turn.ts";
import { errorMessage } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { blocked, EVENT_NAMES, type EventName, type HookOutput, objectsIn, readEvent } from "./hook-event.ts";
import { HookGuard, type HookOptions } from "./hook-guard.ts";

/** The SDK's `hooks` option. */
export type Hooks = Record<EventName, { hooks: ((input: unknown) => Promise<HookOutput>)[]; onFailure: "block" }[]>;

/** Hooks for the Claude Agent SDK's `query()`, under a policy. Each session that they see is a conversation. */
export class ClaudeAgentConversation {
  readonly hooks: Hooks;
  readonly #guard: HookGuard;
  /** The calls that were judged here, and for which no result has come. In one process, no hook is lost. */
  readonly #withoutResult = new Set<unknown>();
  /** Where each session began. Its `cwd` follows the agent's `cd`. */
  readonly #projects = new Map<string, string>();
  #ended: TurnEnd | undefined;

  constructor(policy: Policy, options: HookOptions) {
    this.#guard = new HookGuard(policy, options, {
      label: policy.name,
      projectOf: ({ session_id, cwd }) => {
        if (!this.#projects.has(session_id)) this.#projects.set(session_id, cwd);
        return this.#projects.get(session_id) ?? cwd;
      },
      wasDenied: (id) => this.#withoutResult.has(id),
      onTurn: (ended) => {
        this.#ended = ended;
      },
    });
    const matchers = (name: EventName): Hooks[EventName] => [
      { hooks: [(input) => this.#handle(name, input)], onFailure: "block" },
    ];
    this.hooks = Object.fromEntries(EVENT_NAMES.map((name) => [name, matchers(name)])) as Hooks;
  }

  /** How the latest turn stands. The SDK's own result says `success` also of a turn that failed. */
  get outcome(): TurnEnd | { readonly status: "unfinished" } {
    return this.#ended ?? { status: "unfinished" };
  }

  async #handle(name: EventName, input: unknown): Promise<HookOutput> {
    const { tool_use_id: id, tool_calls: calls } = Object(input);
    if (name === "PreToolUse") this.#withoutResult.add(id);
    else this.#withoutResult.delete(id);
    try {
      return await this.#guard.handle(readEvent(input));
    } catch (error) {
      return blocked(name, `toolrail could not check the rules: ${errorMessage(error)}`);
    } finally {
      for (const call of objectsIn(calls)) this.#withoutResult.delete(call.tool_use_id);
    }
  }
}

/** Guards the sessions of `query()`. Throws a `SetupError` if the policy can't be enforced. */
export function guardConversation(policy: Policy, options: HookOptions = {}): ClaudeAgentConversation {
  return new ClaudeAgentConversation(policy, options);
}
