import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { definePolicy, memoryStore, ToolFailure } from "../../index.ts";
import { loadPolicy } from "../../node.ts";
import { BoundPolicy } from "../../runtime/bound-policy.ts";
import { audit } from "../index.ts";

const TOOLS = ["look", "pay", "edit", "leak"];
const policyOf = (input) => definePolicy({ version: 1, name: "test", ...input });

/** A live agent whose events are kept as the lines of a log. */
function live(policy, options = {}) {
  const lines = [];
  const time = { now: 1e12 };
  const onDecision = (event) => lines.push({ toolrail: 1, ...event });
  const boundPolicy = new BoundPolicy(policy, {
    tools: TOOLS,
    store: memoryStore(),
    clock: () => time.now,
    onDecision,
    ...options,
  });
  return { lines, time, open: (id, context = {}) => boundPolicy.open({ id, context }) };
}

function replay(policy, lines, options?) {
  return audit(
    policy,
    { name: "log", stream: Readable.from(lines.map((line) => `${JSON.stringify(line)}\n`)) },
    options,
  );
}

const RULES = {
  looked: { tools: "pay", after: { tool: "look", same: "id", where: "prior.text == 'ok'", maxAge: "1m" } },
  consumed: { tools: "edit", after: { tool: "look", consume: true, until: "leak" } },
  banned: { tools: "pay", notAfter: { tool: "leak", same: "id", until: "edit" } },
  twice: { tools: "pay", limit: { max: 2, count: "successes" } },
  shared: { tools: ["pay", "edit"], limit: { max: 2, scope: "shared", within: "1m", count: "successes" } },
  asked: { tools: ["pay", "edit"], when: "args.id == 1", approve: true },
  verified: { tools: "leak", allow: "context.verified", mode: "warn" },
  thought: { tools: "edit", think: true },
};
const TURN_RULES = {
  firstLook: { tools: "look", first: "turn" },
  seen: { tools: "pay", after: { tool: "look", earlierTurn: true } },
  checked: { tools: "edit", followedBy: "look" },
  loop: { tools: "*", maxRepeats: 1 },
};
const ENDINGS = {
  ok: () => "ok",
  other: () => "other",
  error: () => "Error",
  throws: () => Promise.reject(new Error("timeout")),
  fails: () => Promise.reject(new ToolFailure("declined")),
};

const someOf = (rules) => fc.subarray(Object.entries(rules)).map(Object.fromEntries);
const call = fc.record({
  tool: fc.constantFrom(...TOOLS, "look", "pay", "think", "absent"),
  id: fc.nat(1),
  ending: fc.constantFrom("ok", "ok", ...Object.keys(ENDINGS)),
  person: fc.constantFrom("approves", "rejects", "absent"),
  plan: fc.constantFrom("run", "run", "run", "retry", "edit", "abandon", "hang"),
});
const proposed = ({ tool, id }) => ({ tool, args: { id, thought: "hm" } });

async function answerRequests(step, calls) {
  for (const { id, position } of step.waiting) {
    const { person } = calls[position];
    if (person === "absent") await step.decline(position);
    else await step.approve({ id, approved: person === "approves" });
  }
}

async function runCalls(step, calls) {
  await answerRequests(step, calls);
  for (const [position, one] of calls.entries()) {
    if (one.plan === "hang") await step.begin(position);
    if (one.plan === "hang" || one.plan === "abandon") continue;
    await step.run(
      position,
      ENDINGS[one.ending],
      one.plan === "edit" ? proposed({ ...one, id: 1 - one.id }) : undefined,
    );
    if (one.plan === "retry") await step.run(position, ENDINGS.ok);
  }
}

async function expectLiveDecisions(policy, lines) {
  if (lines.length === 0) return 0;
  const report = await replay(policy, lines);
  expect(report).toMatchObject({ changes: [], errors: [] });
  return report.refusals.length + report.violations.length;
}

describe("replaying a live run gives the live decisions", () => {
  test("with turns, approvals, edits, retries and conversations that share a limit", async () => {
    const action = fc.record({
      who: fc.nat(1),
      wait: fc.constantFrom(0, 0, 1, 40_000),
      what: fc.oneof(
        { arbitrary: fc.array(call, { minLength: 1, maxLength: 3 }), weight: 5 },
        fc.constantFrom("turn", "answer", ""),
      ),
    });
    let objections = 0;
    const property = fc.asyncProperty(
      someOf({ ...RULES, ...TURN_RULES }),
      fc.constantFrom({}, { maxSteps: 3 }, { requires: "look", terminal: "pay" }),
      fc.constantFrom("enforce", "enforce", "warn"),
      fc.array(action, { maxLength: 25, size: "max" }),
      async (rules, finish, mode, actions) => {
        const policy = policyOf({ rules, finish, think: {}, failure: "text == 'Error'", select: { max: 3 } });
        const { lines, time, open } = live(policy, { mode, selector: ({ context }) => context.pick });
        const conversations = [open("a", { verified: true, pick: [] }), open("b", { pick: ["pay", "edit"] })];
        for (const { who, wait, what } of actions) {
          time.now += wait;
          if (what === "turn") await conversations[who].startTurn("Hello");
          else if (typeof what === "string") await conversations[who].answer(what);
          else await runCalls(await conversations[who].step(what.map(proposed)), what);
        }
        objections += await expectLiveDecisions(policy, lines);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 150 });
    expect(objections).toBeGreaterThan(500);
  });

  test("on a host with no turns, whose steps overlap", async () => {
    const actions = fc.array(fc.oneof(call, fc.nat(2)), { maxLength: 30, size: "max" });
    let objections = 0;
    const property = fc.asyncProperty(someOf(RULES), actions, async (rules, script) => {
      const policy = policyOf({ rules, think: { maxInARow: 2 }, failure: "text == 'Error'" });
      const { lines, open } = live(policy, { lacks: ["turns", "answers"] });
      const conversation = open("a");
      const running = [];
      for (const action of [...script, ...script.map(() => 0)]) {
        if (typeof action === "number") await running.splice(action, 1)[0]?.();
        else {
          const step = await conversation.step([proposed(action)], { overlap: true });
          const finish = async () => {
            await runCalls(step, [{ ...action, plan: "run" }]);
            await step.end();
          };
          if (step.decisions[0].verdict === "refuse") await finish();
          else running.push(finish);
        }
      }
      objections += await expectLiveDecisions(policy, lines);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
    expect(objections).toBeGreaterThan(100);
  });

  test("from the sample of format 1", async () => {
    const sample = (name) => fileURLToPath(new URL(`../../observe/samples/format-1.${name}`, import.meta.url));
    const report = await audit(loadPolicy(sample("policy.yaml")), sample("jsonl"));
    expect(report).toMatchObject({ changes: [], errors: [], notChecked: [] });
    expect(report.refusals.length).toBeGreaterThan(0);
  });
});

describe("a log", () => {
  const rules = { looked: { tools: "pay", after: "look" } };
  async function logged(options?) {
    const { lines, open } = live(policyOf({ rules }), options);
    const conversation = open("a", { tier: 1 });
    for (const tool of ["pay", "look", "pay"]) {
      await conversation.startTurn();
      await conversation.runStep([{ tool, args: { amount: 9 } }], ENDINGS.ok);
    }
    return lines;
  }

  test("shows a refusal as a refusal, and no violation", async () => {
    const report = await replay(policyOf({ rules }), await logged());
    expect(report).toMatchObject({ calls: 3, violations: [], changes: [], refusals: [{ call: 0, rule: "looked" }] });
  });

  test("of a trial shows what ran against the policy", async () => {
    const report = await replay(policyOf({ rules }), await logged({ mode: "warn" }));
    expect(report).toMatchObject({ violations: [{ call: 0, rule: "looked" }], changes: [], refusals: [] });
  });

  test("shows what an edited policy would change", async () => {
    const edited = policyOf({ rules: { ask: { tools: "look", approve: true } } });
    const { changes, violations } = await replay(edited, await logged());
    expect(changes).toMatchObject([
      { call: 0, tool: "pay", was: { verdict: "refuse", rules: ["looked"] }, now: { verdict: "allow", rules: [] } },
      { call: 1, tool: "look", was: { verdict: "allow", rules: [] }, now: { verdict: "ask", rules: ["ask"] } },
    ]);
    expect(violations).toMatchObject([{ call: 1, rule: "ask", outcome: "succeeded" }]);
  });

  test("of format 1 may have the whole context, which a given one overrides", async () => {
    const policy = policyOf({ rules: { ...rules, tier: { tools: "look", allow: "context.tier == 1" } } });
    const lines = (await logged()).map(({ contextPaths, ...line }) => line);
    expect(await replay(policy, lines)).toMatchObject({ violations: [], notChecked: [] });
    expect((await replay(policy, lines, { context: { tier: 2 } })).violations).toHaveLength(1);
  });

  test("that starts in mid-conversation can't show rules that remember", async () => {
    const lines = await logged();
    const report = await replay(policyOf({ rules }), lines.slice(lines.findLastIndex(({ type }) => type === "turn")));
    expect(report).toMatchObject({ calls: 1, notChecked: ["looked"], violations: [], changes: [] });
  });

  test.each([
    [{ toolrail: 2 }, "Upgrade toolrail"],
    [{ position: "first" }, '"position" of this call event'],
    [{ type: "constructor" }, "unknown kind of decision event"],
  ])("with a line that has %o names that line", async (damage, message) => {
    const lines = await logged();
    const { errors, calls } = await replay(policyOf({ rules }), lines.with(1, { ...lines[1], ...damage }));
    expect(errors).toEqual([{ file: "log", line: 2, message: expect.stringContaining(message) }]);
    expect(calls).toBe(2);
  });
});
