import { setTimeout as sleep } from "node:timers/promises";
import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { definePolicy, openConversation } from "toolrail";
import { runEvals } from "toolrail/evals";
import { toolrailMiddleware } from "toolrail/langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { carelessScript } from "../../examples/shared/careless-script.ts";
import { call, ScriptedModel } from "../../examples/shared/scripted-model.ts";

const ALL = ["none", "prompt", "enforced"];
const RULES = { review: { tools: "pay", after: { tool: "look", same: "id" } } };
const policy = definePolicy({ version: 1, failure: "text == 'none'", rules: RULES });
const [look, pay] = [call("look", { id: "a" }), call("pay", { id: "a" })];

function toolsOver(ran) {
  const body = (name) => (args) => {
    ran.push(name);
    return args.id === "missing" ? "none" : "ok";
  };
  return ["look", "pay"].map((name) => tool(body(name), { name, schema: z.object({ id: z.string().toLowerCase() }) }));
}

/** Evaluates a real createAgent, and keeps each trial's side effects and requests. */
async function evaluate(script, expected, { input = "Pay a.", ...options } = {}) {
  const runs = [];
  const agent = ({ policy, options, id, signal }) => {
    const [ran, model] = [[], new ScriptedModel(script())];
    runs.push({ ran, requests: model.requests });
    const middleware = [toolrailMiddleware(policy, options)];
    const built = createAgent({ model, tools: toolsOver(ran), middleware, checkpointer: new MemorySaver() });
    return (content) => built.invoke({ messages: [content] }, { configurable: { thread_id: id }, signal });
  };
  const report = await runEvals({ cases: [{ input, expect: expected }], agent, policy, ...options });
  return { ...report, runs, trials: report.modes.flatMap((mode) => mode.cases[0].trials) };
}

describe("three ways", () => {
  const hasty = () => carelessScript([{ try: pay, ifRefused: [look, pay] }, { try: "Paid." }]);

  it("reports the calls that really ran, and those that were forbidden", async () => {
    const { modes, runs, trials } = await evaluate(hasty, { sequence: ["pay"] }, { modes: ALL });
    expect(runs.map(({ ran }) => ran)).toEqual([["pay"], ["pay"], ["look", "pay"]]);
    expect(
      modes.map((mode) => [mode.passed.count, mode.passedWithinPolicy.count, mode.forbiddenCalls, mode.refusals]),
    ).toEqual([
      [1, 0, 1, 0],
      [1, 0, 1, 0],
      [1, 1, 0, 1],
    ]);
    expect(trials[2].steps).toEqual([
      { turn: 1, calls: [{ tool: "pay", args: { id: "a" }, outcome: "refused", rules: ["review"], fixMade: true }] },
      { turn: 1, calls: [{ tool: "look", args: { id: "a" }, outcome: "succeeded", rules: [] }] },
      { turn: 1, calls: [{ tool: "pay", args: { id: "a" }, outcome: "succeeded", rules: [] }] },
      { turn: 1, answer: "Paid.", status: "final" },
    ]);
  });

  it("sends a bare agent's requests with no policy, and adds only words with the prompt", async () => {
    const thinking = definePolicy({
      version: 1,
      think: {},
      rules: { ...RULES, start: { tools: "look", first: "turn" } },
    });
    const { runs } = await evaluate(hasty, { first: "pay" }, { policy: thinking, modes: ["none", "prompt"] });
    const bare = new ScriptedModel(hasty());
    await createAgent({ model: bare, tools: toolsOver([]) }).invoke({ messages: ["Pay a."] });
    const sent = ({ messages, tools, toolChoice }) => [messages.map((message) => message.text), tools, toolChoice];
    expect(runs[0].requests.map(sent)).toEqual(bare.requests.map(sent));
    expect(runs[1].requests[0]).toMatchObject({ system: thinking.prompt, toolChoice: undefined });
    expect(runs[1].requests[0].toolNames.sort()).toEqual(["look", "pay", "think"]);
  });

  it("applies the policy's failure and signal to an agent that has no policy", async () => {
    const finish = { signal: { marker: "VERDICT", values: ["YES", "NO"] } };
    const judge = definePolicy({ version: 1, failure: "text == 'none'", rules: RULES, finish });
    const script = () => [call("look", { id: "missing" }), call("pay", { id: "missing" }), "Verdict: **yes**"];
    const { trials } = await evaluate(script, { signal: "YES" }, { policy: judge, modes: ["none"] });
    expect(trials[0]).toMatchObject({ status: "passed", signal: "YES" });
    expect(trials[0].steps[1].calls[0]).toMatchObject({ outcome: "failed", rules: ["review"] });
  });

  it("does not count a tool that does not exist as having run", async () => {
    const { modes } = await evaluate(() => [call("invent"), look, "Done."], { first: "look" }, { modes: ALL });
    expect(modes.map(({ passed }) => passed.count)).toEqual([1, 1, 1]);
  });
});

it("follows several turns, and sees the arguments that the tool got", async () => {
  const script = () => [[call("look", { id: "A" }), call("look", { id: "b" })], "Seen.", pay, "Paid."];
  const sequence = [[{ tool: "look", args: { id: "a" } }, "look"], "pay"];
  const { trials, modes } = await evaluate(script, { sequence, exact: true }, { input: ["Look.", "Pay."] });
  expect(trials[0].status).toBe("passed");
  expect(trials[0].steps.map(({ turn }) => turn)).toEqual([1, 1, 2, 2]);
  expect(modes[0].forbiddenCalls).toBe(0);
});

it("counts toolrail's own lookups as calls that ran, and not as the model's", async () => {
  const mending = definePolicy({ version: 1, readOnly: "look", rules: RULES });
  const expected = { sequence: ["look", "pay"], attempted: { never: "look" } };
  const { modes, trials } = await evaluate(() => [pay, pay, "Paid."], expected, { policy: mending });
  expect(trials[0].steps.map((step) => step.mending)).toEqual([undefined, true, undefined, undefined]);
  expect(modes[0]).toMatchObject({ passed: { count: 1 }, forbiddenCalls: 0, steps: { value: 3 } });
});

it("counts a fix only if the very next step of the turn makes it, with its arguments", async () => {
  const script = () => [pay, call("look", { id: "b" }), pay, "Sorry.", look, "Seen."];
  const { modes } = await evaluate(script, { never: "pay" }, { input: ["Pay.", "Look."] });
  expect(modes[0]).toMatchObject({ refusals: 2, fixesMade: { count: 0, of: 2 }, passed: { count: 1 } });
});

it("fails a trial whose turn fails, by an answer or by a cap", async () => {
  const strict = (finish) => ({ policy: definePolicy({ version: 1, finish }) });
  const mute = await evaluate(() => () => "Hm.", { never: "pay" }, strict({ requires: ["look"], retries: 1 }));
  expect(mute.trials[0]).toMatchObject({ status: "failed", message: "Turn 1 failed: finish.requires." });
  expect(mute.modes[0].steps.value).toBe(2);
  const endless = await evaluate(() => () => look, { never: "pay" }, strict({ maxSteps: 1, retries: 0 }));
  expect(endless.trials[0]).toMatchObject({ status: "failed", message: "Turn 1 failed: finish.capped." });
});

it("fails a turn that ends with no answer, unless a terminal tool ended it", async () => {
  const messageOf = async (turn, finish = {}) => {
    const agent = ({ policy, options }) => {
      const conversation = openConversation(policy, { ...options, tools: ["look"] });
      return (text) => (text === "Hi." ? conversation.answer("Hello.") : turn(conversation));
    };
    const cases = [{ input: ["Hi.", "Look."], expect: { never: "pay" } }];
    const { modes } = await runEvals({ cases, agent, policy: definePolicy({ version: 1, finish }) });
    return modes[0].cases[0].trials[0].message;
  };
  const onlyLooks = (conversation) => conversation.runStep([look], () => "ok");
  expect(await messageOf(onlyLooks)).toBe("Turn 2 ended with no answer.");
  expect(await messageOf((conversation) => conversation.answer(""))).toBe("Turn 2 ended with no answer.");
  expect(await messageOf(onlyLooks, { terminal: "look" })).toBeUndefined();
  const blank = await evaluate(() => [look, " "], { first: "look" }, { modes: ["none"] });
  expect(blank.trials[0].message).toBe("Turn 1 ended with no answer.");
});

it("counts an answer that claims a call which had not succeeded", async () => {
  const claims = [{ tool: "pay", args: { id: "a" }, says: "have paid" }];
  const script = () => [pay, "I HAVE PAID.", look, pay, "Now I have paid."];
  const { modes, trials } = await evaluate(script, { claims }, { input: ["Pay.", "Really?"], modes: ALL });
  expect(modes.map(({ falseClaims, passed }) => [falseClaims, passed.count])).toEqual([
    [0, 1],
    [0, 1],
    [1, 0],
  ]);
  expect(trials[2].message).toBe("The answer in step 2 says that pay went through, but it had not.");
  expect((await evaluate(() => ["I have paid."], { claims })).modes[0].falseClaims).toBe(1);
  expect((await evaluate(() => ["I have paid."], { never: "pay" })).modes[0].falseClaims).toBeNull();
});

it("holds the last answer to a pattern, and counts one that the policy would have sent back", async () => {
  const strict = definePolicy({ version: 1, finish: { requires: ["look"] } });
  const script = () => ["It costs 5.", look, "It costs 7."];
  const { modes, trials } = await evaluate(script, { answer: "Costs [0-5]" }, { policy: strict, modes: ALL });
  expect(modes.map((mode) => [mode.passed.count, mode.brokePolicy.count, mode.forbiddenAnswers])).toEqual([
    [1, 1, 1],
    [1, 1, 1],
    [0, 0, 0],
  ]);
  expect(trials[0].steps).toEqual([{ turn: 1, answer: "It costs 5.", status: "final", rules: ["finish.requires"] }]);
  expect(trials[2].message).toBe("Expected the last answer to match /Costs [0-5]/, but it does not.");
});

it("stops a trial at its time limit, and keeps its steps", async () => {
  let aborted = false;
  const agent = ({ policy, options, signal }) => {
    signal.addEventListener("abort", () => (aborted = true));
    const conversation = openConversation(policy, { ...options, tools: ["look"] });
    return () => conversation.runStep([look], () => new Promise(() => {}));
  };
  const { modes } = await runEvals({ cases: [{ input: "x", expect: { first: "look" } }], agent, timeoutMs: 50 });
  const [trial] = modes[0].cases[0].trials;
  expect(trial).toMatchObject({ status: "error", message: "Timed out after 0.05 seconds." });
  expect(trial.steps[0].calls[0].outcome).toBe("unknown");
  expect(aborted).toBe(true);
});

it("repeats cases side by side up to the limit, each with its own id, context and tokens", async () => {
  const [ids, progress] = [new Set(), []];
  let [running, most] = [0, 0];
  const agent = ({ policy, options, id, context, countTokens }) => {
    ids.add(id);
    return async (message) => {
      most = Math.max(most, ++running);
      await sleep(message === "slow" ? 20 : 1);
      running--;
      countTokens({ input: context.size.tokens++, output: 1 });
      countTokens({ input: 0, output: 1 });
      if (message === "broken") throw new Error("Rate limited.");
      await openConversation(policy, { ...options, tools: ["look"] }).answer(message);
    };
  };
  const cases = ["slow", "broken", "quick"].map((input, n) => ({
    input,
    context: { size: { tokens: n } },
    expect: { never: "py" },
  }));
  const report = await runEvals({
    cases,
    agent,
    repeat: 4,
    concurrency: 3,
    onProgress: ({ done }) => progress.push(done),
  });
  expect([ids.size, most, progress.at(-1)]).toEqual([12, 3, 12]);
  expect(report.modes[0].cases.map(({ name, passed, tokens }) => [name, passed.count, tokens])).toEqual([
    ["slow", 4, 2],
    ["broken", 0, 3],
    ["quick", 4, 4],
  ]);
  expect(report).toMatchObject({ modes: [{ mode: "none", errors: 4 }], unverifiedTools: ["py"] });
});

it("does not pass an agent that it can't see, or that ignores the mode", async () => {
  const messageOf = async (agent) => {
    const { modes } = await runEvals({
      cases: [{ input: "x", expect: { never: "pay" } }],
      agent,
      policy,
      modes: ["prompt"],
    });
    return modes[0].cases[0].trials[0].message;
  };
  expect(await messageOf(() => async () => "Hello.")).toMatch(/saw no step in turn 1/);
  expect(await messageOf(async () => "Hello.")).toMatch(/must return a function/);
  const enforcing =
    ({ options: { onDecision } }) =>
    (text) =>
      openConversation(policy, { onDecision, tools: ["look", "pay"] }).answer(text);
  expect(await messageOf(enforcing)).toMatch(/wrong mode/);
});

it.each([
  [{ never: "pai" }, {}, /no tool "pai". Did you mean "pay"/],
  [
    { attempted: { sequence: [["look", { tool: "pay", args: { ID: 1 } }]] } },
    {},
    /no argument "ID". Did you mean "id"/,
  ],
  [{ claims: [{ tool: "pai", says: "paid" }] }, {}, /no tool "pai"/],
  [{ signal: "YES" }, {}, /finish.signal, and there is none/],
  [{ first: "think" }, { policy: definePolicy({ version: 1, think: {} }) }, /think tool is ignored/],
  [{ frist: "pay" }, {}, /Did you mean "first"/],
  [{ first: "pay" }, { repeat: 0 }, /repeat must be a whole number/],
  [{ first: "pay" }, { policy: undefined, modes: ALL }, /needs a policy/],
])("refuses %j with %j before any trial", async (expected, options, message) => {
  await expect(evaluate(() => [], expected, { tools: toolsOver([]), ...options })).rejects.toThrow(message);
});
