import { SetupError } from "../../errors.ts";
import { compiled, type Policy } from "../../policy/policy.ts";
import { BoundPolicy } from "../../runtime/bound-policy.ts";
import { refuseOpenOptions } from "../../runtime/check-open-options.ts";
import type { HostOptions } from "../../runtime/options.ts";
import { checkVisibility } from "../../runtime/steering.ts";
import { memoryStore } from "../../state/memory-store.ts";
import type { Store } from "../../state/store.ts";
import type { GuardAgentOptions } from "./options.ts";

/** With no `store`, this many conversations are remembered. None of them has a lasting limit or ban to lose. */
const MAX_REMEMBERED = 10_000;

/** A policy set up for one Mastra agent, which serves many conversations. */
export class Guard {
  readonly policy: Policy;
  readonly options: GuardAgentOptions;
  readonly mends: boolean;
  private readonly needsEarlierTurns: readonly string[];
  private readonly remembered = new Map<string, Store>();

  constructor(policy: Policy, options: GuardAgentOptions) {
    refuseOpenOptions(options, "guardAgent", {
      id: "A conversation is a thread: pass `memory.thread` to the run.",
      state: "Keep conversations in a `store`.",
      context: "Rules read each run's `requestContext`.",
    });
    checkVisibility(options.visibility);
    this.policy = policy;
    this.options = options;
    // What can be checked without the run's tools fails now, not on the first request.
    this.needsEarlierTurns = this.bind({}).needsEarlierTurns;
    this.mends = options.mode !== "warn" && compiled(policy).readOnly !== undefined;
  }

  bind(setup: Pick<HostOptions, "tools" | "otherTools" | "outside" | "store" | "fallbackStore">): BoundPolicy {
    return new BoundPolicy(this.policy, { ...this.options, ...setup, hostSelects: true, hasSubagents: true });
  }

  /** Throws if a limit or a ban would start anew with this run. `isLasting`: later runs will have its conversation. */
  checkIsRemembered(run: Readonly<Record<"isLasting" | "isDelegated" | "hasHistory", boolean>>): void {
    const { isLasting, isDelegated, hasHistory } = run;
    if (this.needsEarlierTurns.length === 0 || (isLasting ? this.options.store : !hasHistory && !isDelegated)) return;
    const rules = this.needsEarlierTurns.map((id) => `"${id}"`).join(", ");
    if (isLasting) {
      throw new SetupError(
        `A thread outlives this process, so ${rules} would start anew after a restart. Give guardAgent() a \`store\`: ` +
          "one from toolrail/sqlite or toolrail/postgres, or memoryStore() for a single process.",
      );
    }
    throw new SetupError(
      isDelegated
        ? `Each delegation is a new thread, so ${rules} would start anew with it. Guard the supervisor.`
        : `The input holds earlier turns that toolrail has no record of, so ${rules} would start anew. ` +
            "Pass `memory: { thread, resource }` with each run, and give guardAgent() a `store`.",
    );
  }

  /** Where a conversation is kept. Undefined if it must exist already, and this process does not have it. */
  storeOf(id: string, mustExist: boolean): Store | undefined {
    if (this.options.store) return this.options.store;
    const store = this.remembered.get(id) ?? (mustExist ? undefined : memoryStore());
    this.remembered.delete(id);
    if (store) this.remembered.set(id, store);
    if (this.remembered.size > MAX_REMEMBERED) this.forget(this.remembered.keys().next().value as string);
    return store;
  }

  forget(id: string): void {
    this.remembered.delete(id);
  }
}
