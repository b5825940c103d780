import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { memoryStore } from "toolrail";
import { guardAgent, readOutcome } from "toolrail/mastra";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import {
  ASK,
  call,
  finished,
  LOOK_FIRST,
  look,
  PAY_ONCE,
  pay,
  plainAgent,
  policyOf,
  resultsIn,
  shop,
  thread,
} from "../../../test/support/mastra-agent.ts";

const delegate = (name = "worker") => ({ tool: `agent-${name}`, args: { prompt: "Pay." } });
const refusal = expect.stringMatching(/^pay was not run/);

/** A supervisor with no tools of its own, and a worker with the shop's. */
function team(policy, bossScript, workerScript, { store = memoryStore(), storage = new InMemoryStore() } = {}) {
  const { tools, ran } = shop();
  const worker = plainAgent("worker", workerScript, { tools });
  const boss = plainAgent("boss", bossScript, { agents: { worker: worker.agent } });
  const rules = policyOf(policy);
  guardAgent(rules, boss.agent, { store });
  new Mastra({ agents: { boss: boss.agent, worker: worker.agent }, storage, logger: false });
  return { boss: boss.agent, worker: worker.agent, workerModel: worker.model, ran, rules, store };
}

describe.each([
  ["generate", "approveToolCallGenerate", "declineToolCallGenerate"],
  ["stream", "approveToolCall", "declineToolCall"],
])("%s", (entry, approve, decline) => {
  it("judges a sub-agent's calls in the conversation, tells it its rules, and takes its answer for no turn's", async () => {
    const policy = { rules: { ...LOOK_FIRST, ...PAY_ONCE }, finish: { check: "text == 'Done.'" } };
    const script = [[look, pay], [pay], "Paid.", [pay], "Refused."];
    const { boss, workerModel, ran } = team(policy, [[delegate()], [delegate()], "Done."], script);
    const { result } = await finished(boss[entry]("Pay.", thread()));
    expect([ran, resultsIn(workerModel), readOutcome(result).report]).toEqual([
      ["look a", "pay a"],
      [refusal],
      "Done.",
    ]);
    const [{ content }] = workerModel.requests[0].prompt;
    expect([content.includes("look"), content.includes("Done.")]).toEqual([true, false]);
  });

  it("passes a sub-agent's approval up, across processes, and its batch stays one step", async () => {
    const policy = { rules: { ...ASK, seen: { tools: "pay", when: "args.id == 'b'", after: "look" } } };
    const shared = { store: memoryStore(), storage: new InMemoryStore() };
    const first = team(policy, [[delegate()]], [[look, pay, call("pay", "b")]], shared);
    const { result } = await finished(first.boss[entry]("Pay.", thread()));
    expect([first.ran, readOutcome(result)]).toMatchObject([
      ["look a"],
      { status: "waiting", requests: [{ tool: "pay" }] },
    ]);
    const second = team(policy, ["Done."], ["Paid."], shared);
    const resumed = await finished(second.boss[approve]({ runId: result.runId }));
    expect([second.ran, readOutcome(resumed.result).report]).toEqual([["pay a"], "Done."]);
  });

  it("tells a sub-agent why a person said no", async () => {
    const { boss, workerModel, ran } = team({ rules: ASK }, [[delegate()], "Done."], [[pay], "Not paid."]);
    const { result } = await finished(boss[entry]("Pay.", thread()));
    await finished(boss[decline]({ runId: result.runId, reason: "Too much" }));
    expect([ran, resultsIn(workerModel)]).toEqual([[], [expect.stringMatching(/^pay was not run.*Too much/)]]);
  });
});

it("counts once where the sub-agent has the same policy", async () => {
  const { boss, worker, rules, store, ran } = team(
    { rules: { two: { tools: "pay", limit: 2 } } },
    [[delegate()], "Done."],
    [[pay], [pay], [pay], "Paid."],
  );
  guardAgent(rules, worker, { store });
  await boss.generate("Pay.", thread());
  expect(ran).toHaveLength(2);
});

it.each([
  ["shared", true],
  ["conversation", true],
  ["conversation", false],
])("counts once under a copy of the policy, with the scope %s and a store: %s", async (scope, hasStore) => {
  const policy = { name: "shop", rules: { two: { tools: "pay", limit: { max: 2, scope } } } };
  const script = [[pay], "Paid.", [pay], [pay], "Paid."];
  const { boss, worker, store, ran } = team(policy, [[delegate()], [delegate()], "Done."], script);
  guardAgent(policyOf(policy), worker, hasStore ? { store } : {});
  await boss.generate("Pay.", thread());
  expect(ran).toHaveLength(2);
});

it("asks a person once under a copy of the policy", async () => {
  const { boss, worker, store, ran } = team({ rules: ASK }, [[delegate()], "Done."], [[pay], "Paid."]);
  guardAgent(policyOf({ rules: ASK }), worker, { store });
  const asked = await boss.generate("Pay.", thread());
  expect([ran, readOutcome(asked)]).toMatchObject([[], { requests: [{ tool: "pay" }] }]);
  const result = await boss.approveToolCallGenerate({ runId: asked.runId });
  expect([ran, readOutcome(result).status]).toEqual([["pay a"], "final"]);
});

it("keeps a sub-agent's gate under a supervisor that has its policy on trial", async () => {
  const [{ tools, ran }, policy] = [shop(), policyOf({ rules: LOOK_FIRST })];
  const worker = guardAgent(policy, plainAgent("worker", [[pay], [look], [pay], "Paid."], { tools }).agent);
  const { agent } = plainAgent("boss", [[delegate()], "Done."], { agents: { worker } });
  await guardAgent(policy, agent, { mode: "warn" }).generate("Pay.");
  expect(ran).toEqual(["look a", "pay a"]);
});

it("holds a sub-agent to both policies, and to its own limit across delegations", async () => {
  const script = [[pay], [look], [pay], "Paid.", [pay], "Refused."];
  const { boss, worker, ran } = team({ rules: LOOK_FIRST }, [[delegate()], [delegate()], "Done."], script);
  const once = { tools: "pay", limit: { max: 1, count: "successes" } };
  guardAgent(policyOf({ rules: { once } }), worker, { store: memoryStore() });
  await boss.generate("Pay.", thread());
  expect(ran).toEqual(["look a", "pay a"]);
});

it("stops a guarded sub-agent whose limit would start anew with each delegation", async () => {
  const { tools, ran } = shop();
  const worker = plainAgent("worker", [[pay], "Paid."], { tools });
  guardAgent(policyOf({ rules: PAY_ONCE }), worker.agent, { store: memoryStore() });
  await plainAgent("boss", [[delegate()], "Done."], { agents: { worker: worker.agent } }).agent.generate(
    "Pay.",
    thread(),
  );
  expect([ran, worker.model.requests]).toEqual([[], []]);
});

it("does not resume a sub-agent outside the run that it was suspended in", async () => {
  const { boss, worker, ran } = team({ rules: ASK }, [[delegate()]], [[pay], "Paid."]);
  await boss.generate("Pay.", thread());
  const [{ runId }] = (await worker.listSuspendedRuns()).runs;
  await expect(worker.approveToolCallGenerate({ runId })).rejects.toThrow("Resume that run instead");
  expect(ran).toEqual([]);
});

it("offers a sub-agent the think tool where a rule wants a thought", async () => {
  const think = { tool: "think", args: { thought: "Due." } };
  const { boss, ran } = team(
    { rules: { t: { tools: "pay", think: true } } },
    [[delegate()], "Done."],
    [[pay], [think], [pay], "Paid."],
  );
  await boss.generate("Pay.");
  expect(ran).toEqual(["pay a"]);
});

it("knows a sub-agent's tool by the name that Mastra rewrites it to", async () => {
  const { tools, ran } = shop();
  const run = (name) => {
    const script = [[call("shop_pay")], [call("shop_pay")], "Paid."];
    const worker = plainAgent("worker", script, { tools: { "shop.pay": tools.pay } }).agent;
    const { agent } = plainAgent("boss", [[delegate()], "Done."], { agents: { worker } });
    return guardAgent(policyOf({ rules: { once: { tools: name, limit: 1 } } }), agent).generate("Pay.");
  };
  await expect(run("shop.pay")).rejects.toThrow("shop_pay");
  await run("shop_pay");
  expect(ran).toEqual(["pay a"]);
});

describe("inside a tool", () => {
  const input = z.object({ id: z.string() });
  const helper = (execute) => ({
    tools: { help: createTool({ id: "help", description: "Help.", inputSchema: input, execute }) },
  });

  it.each([
    [
      "an agent",
      "help",
      (tools) =>
        helper(async () => (await plainAgent("inner", [[pay], "Tried."], { tools }).agent.generate("Pay.")).text),
    ],
    ["a direct call", "help", (tools) => helper((args, context) => tools.pay.execute(args, context))],
    [
      "a workflow's step",
      "workflow-help",
      (tools) => {
        const flow = createWorkflow({ id: "help", inputSchema: input, outputSchema: z.any() });
        return { workflows: { help: flow.then(createStep(tools.pay)).commit() } };
      },
    ],
  ])("judges %s", async (_, tool, config) => {
    const { tools, ran } = shop({ pay: { outputSchema: z.string() } });
    const help = { tool, args: { id: "a", inputData: { id: "a" } } };
    const more = config(tools);
    const { agent } = plainAgent("a", [[help], [pay], [help], "Done."], {
      ...more,
      tools: { ...tools, ...more.tools },
    });
    new Mastra({ agents: { agent }, logger: false });
    const result = await guardAgent(policyOf({ rules: PAY_ONCE }), agent).generate("Pay.");
    expect([ran, result.text]).toEqual([["pay a"], "Done."]);
  });

  it("judges the steps of a workflow, however deep, though no agent has their tools", async () => {
    const { tools, ran } = shop({ pay: { outputSchema: z.string() } });
    const flow = (id) => createWorkflow({ id, inputSchema: input, outputSchema: z.any() });
    const help = flow("help")
      .parallel([flow("inner").then(createStep(tools.pay)).commit()])
      .commit();
    const start = { tool: "workflow-help", args: { inputData: { id: "a" } } };
    const { agent } = plainAgent("a", [[start], [start], "Done."], { workflows: { help } });
    new Mastra({ agents: { agent }, logger: false });
    await guardAgent(policyOf({ rules: PAY_ONCE }), agent).generate("Pay.");
    expect(ran).toEqual(["pay a"]);
  });

  it("judges a tool that is taken from Mastra's registry", async () => {
    const { tools, ran } = shop();
    const config = helper((args, context) => context.mastra.getTool("pay").execute(args, context));
    const { agent } = plainAgent("a", [[call("help")], [call("help")], "Done."], config);
    new Mastra({ agents: { agent }, tools, logger: false });
    await guardAgent(policyOf({ rules: PAY_ONCE }), agent, { otherTools: ["pay"] }).generate("Pay.");
    expect(ran).toEqual(["pay a"]);
  });

  it("holds an agent to the limit of its own thread, under the same policy", async () => {
    const [{ tools, ran }, policy, store] = [shop(), policyOf({ rules: PAY_ONCE }), memoryStore()];
    const inner = plainAgent("inner", [[pay], "Paid.", [pay], "Refused."], { tools });
    guardAgent(policy, inner.agent, { store });
    const work = async () => (await inner.agent.generate("Pay.", thread("customer"))).text;
    await work();
    const { agent } = plainAgent("a", [[call("help")], "Done."], helper(work));
    await guardAgent(policy, agent, { store, otherTools: ["pay"] }).generate("Pay.", thread());
    expect([ran, resultsIn(inner.model)]).toEqual([["pay a"], [refusal]]);
  });

  it("counts once where an agent has a copy of the policy and its caller's thread", async () => {
    const [{ tools, ran }, store] = [shop(), memoryStore()];
    const copy = () => policyOf({ rules: { two: { tools: "pay", limit: 2 } } });
    const inner = guardAgent(copy(), plainAgent("inner", [[pay], [pay], [pay], "Paid."], { tools }).agent, { store });
    // Otherwise Mastra waits for the run that holds the thread.
    const memory = { ...thread().memory, options: { readOnly: true } };
    const work = async () => (await inner.generate("Pay.", { memory })).text;
    const { agent } = plainAgent("a", [[call("help")], "Done."], helper(work));
    const result = await guardAgent(copy(), agent, { store, otherTools: ["pay"] }).generate("Pay.", thread());
    expect([ran.length, readOutcome(result).report]).toEqual([2, "Done."]);
  });

  it("refuses what needs approval, since nobody would hear the request", async () => {
    const { tools, ran } = shop();
    const inner = plainAgent("inner", [[pay], "Tried."], { tools });
    const { agent } = plainAgent(
      "a",
      [[call("help")], "Done."],
      helper(async () => (await inner.agent.generate("Pay.")).text),
    );
    await guardAgent(policyOf({ rules: ASK }), agent, { otherTools: ["pay"] }).generate("Pay.");
    expect([ran, resultsIn(inner.model)]).toEqual([[], [expect.stringContaining("nobody can be asked")]]);
  });
});
