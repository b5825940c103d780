import { Replay } from "../../src/engine/replay.ts";
import { RuleIndex } from "../../src/engine/rule-index.ts";
import { compilePolicy } from "../../src/policy/compile-policy.ts";
import { ANNOTATIONS } from "./expressions.ts";
import { may } from "./facts.ts";
import { Model } from "./model.ts";
import { TOOLS } from "./random-policies.ts";

/*
 * A player takes a policy as data and a clock, and gives a function that opens a conversation by name. A conversation
 * has `setContext`, `startTurn`, `plan`, `step`, `answer` and perhaps `restart`.
 */

export function modelPlayer(policy, clock) {
  const everyChat = [];
  return () => {
    const model = new Model(policy, TOOLS, everyChat);
    return {
      setContext: (context) => Object.assign(model, { context }),
      startTurn: (pick, text) => model.startTurn(pick, text),
      plan: () => model.plan(clock.now),
      step: ({ calls, truncated, takes }) =>
        model.step(calls, { truncated, now: clock.now, finishedAt: clock.now + takes }),
      answer: ({ text, ...flags }) => model.answer(text, { ...flags, now: clock.now }),
    };
  };
}

/** An engine's decision, in the model's terms. */
export function seen(policy, { verdict, rules, warnings, reasons }) {
  const hasFix = ({ rule, warning }) =>
    !warning && ["after", "first", "think", "allow", "limit"].some((kind) => policy.rules[rule]?.[kind]);
  return {
    verdict,
    rules,
    warnings,
    fixes: Object.fromEntries(reasons.filter(hasFix).map(({ rule, fix }) => [rule, fix])),
  };
}

export const seenPlan = ({ blocked, forced, mayFinish }) => ({
  blocked: blocked.map(({ tool }) => tool),
  forced,
  mayFinish,
});

export const LOADED = ["x", "y", 7].map((key) => ({ fact: "may", key, value: may(key) }));

export function replayPlayer(policy, clock, beforeStep) {
  const ruleIndex = new RuleIndex(compilePolicy(policy), { tools: TOOLS, annotations: ANNOTATIONS });
  const shared = new Map();
  return () => {
    const replay = new Replay(ruleIndex, { shared });
    return {
      setContext: (context) => Object.assign(replay, { context }),
      startTurn(pick, text) {
        replay.startTurn();
        replay.hear(text);
        if (pick) replay.select(pick);
      },
      plan: () => seenPlan(replay.plan(clock.now)),
      step({ calls, truncated, takes }) {
        beforeStep?.(replay, ruleIndex, calls, clock.now);
        const played = calls.map((call) => ({
          ...call,
          ending: thrownAsError(call.ending),
          ran: "if-allowed",
          loaded: LOADED,
          finishedAt: clock.now + takes,
        }));
        const { decisions, ended } = replay.step(played, { truncated, now: clock.now });
        return { decisions: decisions.map((decision) => seen(policy, decision)), ended: ended?.status };
      },
      answer: ({ text, ...flags }) => replay.answer(text, { ...flags, now: clock.now }),
    };
  };
}

export const thrownAsError = (ending) => (ending.thrown ? { thrown: new Error(ending.thrown) } : ending);
