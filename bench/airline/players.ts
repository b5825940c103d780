import { readFileSync } from "node:fs";
import type { Conversation, Decision, Policy } from "../../src/index.ts";
import { importBuilt, importEngine } from "../harness/built.ts";
import { AIRLINE_TOOLS, type ScriptedCall } from "./visit.ts";

const { memoryStore, openConversation, parsePolicy } = await importBuilt("index.js");

const POLICY = readFileSync(new URL("policy.yaml", import.meta.url), "utf8");

export interface Agent {
  readonly policy: Policy;
  readonly policyText: string;
  readonly tools: readonly string[];
}

/** The airline agent, with so many more rules, each on a tool of its own that is never called. */
export function airlineAgent(otherRules = 0): Agent {
  const others = Array.from({ length: otherRules }, (_, index) => `other_${index}`);
  const kinds = ["limit: 3", "allow: args.amount <= 100", "after: { tool: other_lookup, same: id }"];
  const rules = others.map((tool, index) => `  ${tool}: { tools: ${tool}, ${kinds[index % kinds.length]} }\n`);
  const policyText = POLICY + rules.join("");
  return {
    policy: parsePolicy(policyText),
    policyText,
    tools: otherRules > 0 ? [...AIRLINE_TOOLS, "other_lookup", ...others] : AIRLINE_TOOLS,
  };
}

/** Plays calls in one conversation, a step each. Throws at the first that does not go as scripted. */
export type Player = (calls: readonly ScriptedCall[]) => void | Promise<void>;

/** Opens so many conversations, each in its first turn. */
export type Driver = (agent: Agent, count: number) => Promise<Player[]>;

export const noStore: Driver = ({ policy, tools }, count) =>
  Promise.all(Array.from({ length: count }, () => startPlaying(openConversation(policy, { tools }))));

export const inMemoryStore: Driver = ({ policy, tools }, count) => {
  const store = memoryStore();
  return Promise.all(
    Array.from({ length: count }, (_, index) =>
      startPlaying(openConversation(policy, { tools, store, id: `c${index}` })),
    ),
  );
};

export const engineAlone: Driver = async ({ policyText, tools }, count) => {
  const engine = await importEngine();
  const ruleIndex = new engine.RuleIndex(engine.parsePolicy(policyText), { tools });
  return Array.from({ length: count }, (): Player => {
    const replay = new engine.Replay(ruleIndex);
    replay.startTurn();
    return (calls) => {
      for (const call of calls) {
        const { tool, args, output } = call;
        const { decisions, outcomes } = replay.step([{ tool, args, ending: { output }, ran: "if-allowed" }]);
        check(call, outcomes[0] ?? "refused", decisions[0]);
      }
    };
  });
};

export async function startPlaying(conversation: Conversation): Promise<Player> {
  await conversation.startTurn();
  return async (calls) => {
    for (const call of calls) {
      let runs = 0;
      const { results } = await conversation.runStep([{ tool: call.tool, args: call.args }], () => {
        runs++;
        return call.output;
      });
      check(call, results[0]?.status, results[0]?.decision);
      if (runs !== (call.refusedBy ? 0 : 1)) throw new Error(`${call.tool} ${call.status}, yet it ran ${runs} times.`);
    }
  };
}

function check(call: ScriptedCall, status: string | undefined, decision: Decision | undefined): void {
  const { refusedBy } = call;
  const isAsScripted =
    status === call.status &&
    decision?.rules.length === (refusedBy ? 1 : 0) &&
    // A rule also refuses when its expression throws, which is not the path to time.
    (!refusedBy || (decision.rules[0] === refusedBy && !decision.reasons[0]?.error));
  if (isAsScripted) return;
  throw new Error(
    `${call.tool} should be ${call.status}${refusedBy ? ` by ${refusedBy}` : ""}, but is ${status}: ${JSON.stringify(decision)}`,
  );
}
