import type { Agent } from "@mastra/core/agent";
import manifest from "@mastra/core/package.json" with { type: "json" };
import { SetupError, UsageError } from "../../errors.ts";
import type { Thought } from "../../ledger/thoughts.ts";
import type { Policy } from "../../policy/policy.ts";
import { enclosingCall, innermostCall } from "../../runtime/enclosing-call.ts";
import type { TurnOutcome } from "../../runtime/guarded-conversation.ts";
import { checkPeer } from "../../runtime/peers.ts";
import { currentRun } from "./current-run.ts";
import { buildTools, gateTools, markGated } from "./gate-tools.ts";
import { Guard } from "./guard.ts";
import {
  type CoreTools,
  ENTRIES,
  fixedVoice,
  type Interceptors,
  interceptAgentClass,
  NETWORK,
  suspendedCalls,
  type ToolRequest,
  takesTools,
} from "./internals.ts";
import type { GuardAgentOptions } from "./options.ts";
import { MastraRun } from "./run.ts";
import { guardOptions } from "./run-options.ts";
import { readStart } from "./start.ts";

const guards = new WeakMap<object, Guard>();
const runsByResult = new WeakMap<object, MastraRun>();

/** Puts the agent under a policy, in place, and returns it. A memory thread is a conversation. */
export function guardAgent<Guarded extends Pick<Agent, "id" | "getDefaultNetworkOptions">>(
  policy: Policy,
  agent: Guarded,
  options: GuardAgentOptions = {},
): Guarded {
  checkPeer("@mastra/core", manifest);
  interceptAgentClass(Object(agent), INTERCEPTORS);
  if (guards.has(agent))
    throw new SetupError(`The agent ${agent.id} is guarded already. Put all its rules in one policy.`);
  checkVoice(fixedVoice(agent));
  guards.set(agent, new Guard(policy, options));
  return agent;
}

function checkVoice(voice: unknown): void {
  if (!takesTools(voice)) return;
  throw new SetupError(
    "A realtime voice calls the agent's tools by itself, where toolrail can't judge them. Give it to another agent, with tools that need no rule.",
  );
}

const INTERCEPTORS: Interceptors = {
  entry: (name) => (agent, args, proceed) => {
    const guard = guards.get(agent);
    if (!guard && !innermostCall()) return proceed(...args);
    const at = ENTRIES[name];
    const start = readStart(name, args, currentRun.getStore()?.isOf(agent) === true);
    const run = new MastraRun(agent as Agent, start.isStructuring ? undefined : guard, start);
    return currentRun.run(run, async () => {
      const result = await proceed(...args.slice(0, at), await guardOptions(run, args[at] ?? {}));
      runsByResult.set(Object(result), run);
      return result;
    });
  },

  otherLoop: (label) => async (agent, args, proceed) => {
    // A network gives a member its task as a user's message, on the user's thread.
    const { requestContext } = Object(args[1]);
    const members = label === NETWORK ? Object.values(await (agent as Agent).listAgents({ requestContext })) : [];
    if ([agent, ...members].some((each) => guards.has(each)) || enclosingCall(() => true))
      throw new SetupError(`toolrail can't see the calls of ${label}. Use a plain Agent's generate() or stream().`);
    return proceed(...args);
  },

  async getVoice(agent, args, proceed) {
    const voice = await proceed(...args);
    if (guards.has(agent)) checkVoice(voice);
    return voice;
  },

  async convertTools(agent, [given], proceed) {
    const request = given as ToolRequest;
    const run = currentRun.getStore();
    if (run?.takes(agent)) return buildTools(run, request, proceed);
    if (guards.has(agent) || enclosingCall(() => true)) {
      throw new SetupError("Under a policy, an agent's tools run only in its generate() and stream().");
    }
    if (suspendedCalls(request).some(({ response }) => response !== undefined))
      throw new SetupError("This sub-agent was suspended inside a guarded run. Resume that run instead.");
    return proceed(request);
  },

  // The gate goes inside the application's hooks, which may change a call or answer in its place.
  wrapToolsWithHooks(agent, [tools, hooks], proceed) {
    const run = currentRun.getStore();
    if (!run?.isOf(agent)) return proceed(tools, hooks);
    return markGated(proceed(gateTools(run, tools as CoreTools), hooks) as CoreTools);
  },

  __fork(agent, args, proceed) {
    const [fork, guard] = [proceed(...args) as object, guards.get(agent)];
    if (guard) guards.set(fork, guard);
    return fork;
  },
};

/** How the turn stands after a run. Give it what `generate` returned, or a stream that has been read to its end. */
export function readOutcome(result: object): TurnOutcome {
  const { outcome } = runOf(result);
  // A processor may stop an answer that the policy has accepted.
  return outcome.status === "final" && Object(result).tripwire ? { status: "unfinished" } : outcome;
}

/** The conversation's thoughts in order, each with the calls that it led to. */
export async function readThoughts(result: object): Promise<Thought[]> {
  return runOf(result).own?.conversation.thoughts() ?? [];
}

/** A key that stays the same for one call, across approvals and restarts. Give it the last argument of `execute`. */
export function idempotencyKey(context: object | undefined): string {
  const call = innermostCall();
  if (context && call) return call.key;
  throw new UsageError(
    "idempotencyKey() takes the last argument of a tool's `execute`, in a run that toolrail guards.",
  );
}

function runOf(result: object): MastraRun {
  const run = runsByResult.get(result);
  if (run) return run;
  throw new UsageError("Pass the awaited result of a guarded agent's generate() or stream(), or of a resume.");
}
