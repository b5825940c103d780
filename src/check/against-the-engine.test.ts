import fc from "fast-check";
import { expect, it } from "vitest";
import { forAll } from "../../test/model/play.ts";
import { finishes, policies, sometimes, TOOLS } from "../../test/model/random-policies.ts";
import { Replay } from "../engine/replay.ts";
import { RuleIndex } from "../engine/rule-index.ts";
import { compilePolicy } from "../policy/compile-policy.ts";
import { check } from "./check.ts";

const KINDS = ["after", "after", "after", "notAfter", "notAfter", "limit", "first", "allow", "think", "followedBy"];
const tangled = policies(KINDS, { finish: sometimes(finishes, 2) });
const withFacts = policies(["facts", "facts", "after", "notAfter", "first"]);

/** Wanders through conversations, with data that varies, and notes all that the engine lets happen. */
function explore(policy, random, walks) {
  const ruleIndex = new RuleIndex(policy, { tools: TOOLS });
  const oneOf = (...values) => values[random(values.length)];
  const found = { ran: new Set(), finishedAfter: new Set(), finishedTurns: new Set() };
  for (let walk = 0; walk < walks; walk++) {
    const replay = new Replay(ruleIndex, { shared: new Map() });
    let [turn, now, succeeded] = [1, 0, []];
    replay.startTurn();
    for (let move = 0; move < 12; move++) {
      replay.context = { ok: oneOf(true, false), user: oneOf("u", "v") };
      now += oneOf(0, 0, 0, 61_000);
      const { offered, mayFinish } = replay.plan(now);
      const calls = Array.from({ length: oneOf(1, 1, 1, 2, 3) }, () => ({
        tool: oneOf(...offered, ...offered, ...ruleIndex.tools),
        args: { id: oneOf("x", "x", "y"), n: oneOf(0, 0, 1), thought: "Hmm." },
        ending: { output: { id: oneOf("x", "x", "y"), fine: oneOf(true, true, false) }, failed: random(10) === 0 },
        ran: "if-allowed",
      }));
      const answers = mayFinish && random(4) === 0;
      const { outcomes = [], ended } = answers
        ? { ended: replay.answer("DONE: YES", { now }) }
        : replay.step(calls, { now });
      for (const [position, outcome] of outcomes.entries()) {
        if (outcome) found.ran.add(calls[position].tool);
        if (outcome === "succeeded") succeeded.push(calls[position].tool);
      }
      if (ended?.status === "final") {
        found.finishedTurns.add(turn);
        for (const tool of succeeded) found.finishedAfter.add(tool);
      }
      if (ended || random(8) === 0) {
        replay.startTurn();
        [turn, succeeded] = [turn + 1, []];
      }
    }
  }
  return found;
}

/** A Lehmer generator: one seed drives a whole exploration, which keeps a counterexample short. */
function randomFrom(seed) {
  let state = seed;
  return (count) => {
    state = (state * 48271) % (2 ** 31 - 1);
    return state % count;
  };
}

const seeds = fc.noShrink(fc.integer({ min: 1, max: 2 ** 31 - 2 }));

it("reports no dead end that the engine has a way through", async () => {
  const claims = new Set();
  await forAll(750, [fc.oneof({ weight: 4, arbitrary: tangled }, withFacts), seeds], (written, seed) => {
    const policy = compilePolicy(written);
    const { errors, warnings } = check(policy, { tools: TOOLS });
    const findings = [...errors, ...warnings.filter(({ code }) => code === "switched-off")];
    if (findings.length === 0) return;
    const { ran, finishedAfter, finishedTurns } = explore(policy, randomFrom(seed), 40);
    for (const { code, message, tools } of findings) {
      const claim = code === "never-finishes" ? message.match(/^.*?turn/)[0] : code;
      const counterexamples = {
        "never-runs": tools.filter((tool) => ran.has(tool)),
        "switched-off": tools.filter((tool) => ran.has(tool)),
        "A turn": tools.filter((tool) => finishedAfter.has(tool)),
        "No turn": [...finishedTurns],
        "The first turn": [...finishedTurns].filter((turn) => turn === 1),
      };
      expect(counterexamples[claim], message).toEqual([]);
      claims.add(claim);
    }
  });
  expect(claims.size).toBe(5);
});

const DATA = ["when", "where", "same", "per", "sum", "within", "failure", "success", "orFailed", "terminal", "select"];
const withoutData = (written) =>
  JSON.parse(JSON.stringify(written), (key, value) =>
    DATA.includes(key) ? undefined : key === "allow" && /args|context|annotations/.test(value) ? "true" : value,
  );

it("with no conditions on data, gives each tool an error or a path that the engine allows", () =>
  forAll(600, [tangled.map(withoutData)], (written) => {
    const policy = compilePolicy(written);
    const { errors, warnings, paths } = check(policy, { tools: TOOLS, explain: true });
    const shut = [...errors, ...warnings].filter(({ code }) => ["never-runs", "switched-off"].includes(code));
    for (const { tool, turns, needsLapse } of paths) {
      expect(
        shut.some(({ tools }) => tools.includes(tool)),
        tool,
      ).toBe(turns === null);
      if (turns === null || needsLapse) continue;
      const replay = new Replay(new RuleIndex(policy, { tools: TOOLS }), { shared: new Map() });
      for (const steps of turns) {
        replay.startTurn();
        for (const batch of steps) {
          const { decisions } = replay.step(
            batch.map((tool) => ({ tool, args: { thought: "Hmm." }, ending: { output: "ok" } })),
          );
          expect(
            decisions.flatMap(({ rules }) => rules),
            JSON.stringify(turns),
          ).toEqual([]);
        }
      }
    }
  }));
