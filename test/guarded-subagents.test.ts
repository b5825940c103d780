import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { Agent, tool as agentsTool } from "@openai/agents";
import { tool as aiTool, isStepCount } from "ai";
import { createAgent } from "langchain";
import { memoryStore } from "toolrail";
import { guardConversation as guardAi } from "toolrail/ai-sdk";
import { answerApprovals, readOutcome, toolrailMiddleware } from "toolrail/langchain";
import { toolrailNodes } from "toolrail/langgraph";
import { guardConversation as guardAgents } from "toolrail/openai-agents";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../examples/ai-sdk/scripted-model.ts";
import { ScriptedModel } from "../examples/shared/scripted-model.ts";
import * as agents from "./support/agents-setup.ts";
import { wire } from "./support/graph-loop.ts";
import { ASK, call, LOOK_FIRST, policyOf, say, shop, thread } from "./support/langchain-agent.ts";

// A subagent that has a gate of its own. The supervisor pays "a" and delegates, and the worker tries "b" and "c".

const pay = (id) => call("pay", { id });
const [LEAD, WORK] = [
  [pay("a"), call("delegate")],
  [pay("b"), pay("c")],
];
const twice = (scope) => ({ name: "shop", rules: { twice: { tools: "pay", limit: { max: 2, scope } } } });
const only = (ids) => ({ rules: { who: { tools: "pay", allow: `args.id in ${JSON.stringify(ids)}` } } });
const input = z.object({ id: z.string() });

const RUNS = {
  "the AI SDK": {
    guard: guardAi,
    tool: (parameters, execute) => aiTool({ inputSchema: parameters, execute }),
    run: (chat, script, tools) => {
      const model = scriptedModel([...script.map((step) => [step]), "Done."]);
      return chat.generateText({ model, tools, prompt: "Go.", stopWhen: isStepCount(9) });
    },
  },
  "the Agents SDK": {
    guard: (policy, options) => guardAgents(policy, { ...options, runner: agents.runner }),
    tool: (parameters, execute, name) => agentsTool({ name, description: name, parameters, execute }),
    run: (chat, script, tools) => {
      const { model } = agents.scripted([...script.map(({ tool, args }) => [agents.call(tool, args)]), "Done."]);
      return chat.run(new Agent({ name: "Payer", model, tools: Object.values(tools) }), "Go.");
    },
  },
};

describe.each(Object.entries(RUNS))("a guarded subagent on %s", (_, host) => {
  async function play(lead, worker) {
    const paid = [];
    const tools = { pay: host.tool(input, ({ id }) => `${paid.push(id)}`, "pay") };
    const delegate = host.tool(z.object({}), () => host.run(worker, WORK, tools).then(() => "ok"), "delegate");
    await host.run(lead, LEAD, { ...tools, delegate });
    expect(lead.outcome.status).toBe("final");
    return paid;
  }

  it.each(["turn", "conversation"])("shares a limit for the %s, wherever its state is kept", async (scope) => {
    const guard = (options) => host.guard(policyOf(twice(scope)), options);
    const [stored, same] = [{ store: memoryStore(), id: "chat" }, guard()];
    expect(await play(guard(), guard())).toEqual(["a", "b"]);
    expect(await play(guard(stored), guard(stored))).toEqual(["a", "b"]);
    expect(await play(same, same)).toEqual(["a", "b"]);
  });

  it("spends a shared limit once for a call", async () => {
    const [store, policy] = [memoryStore(), policyOf(twice("shared"))];
    expect(await play(host.guard(policy, { store, id: "1" }), host.guard(policy, { store, id: "2" }))).toEqual([
      "a",
      "b",
    ]);
  });

  it("spends nothing uncounted after its caller has returned", async () => {
    const [store, policy, paid] = [memoryStore(), policyOf(twice("shared")), []];
    let [release, working] = [];
    const released = new Promise((resolve) => {
      release = resolve;
    });
    const tools = { pay: host.tool(input, ({ id }) => `${paid.push(id)}`, "pay") };
    const start = () =>
      new Promise((started) => {
        const wait = host.tool(z.object({}), () => started("ok") ?? released, "wait");
        working = host.run(host.guard(policy, { store, id: "2" }), [call("wait"), ...WORK], { ...tools, wait });
      });
    await host.run(host.guard(policy, { store, id: "1" }), LEAD, {
      ...tools,
      delegate: host.tool(z.object({}), start, "delegate"),
    });
    release("ok");
    await working;
    expect(paid).toEqual(["a"]);
  });

  it("is held to both policies", async () => {
    const guard = (ids) => host.guard(policyOf(only(ids)));
    expect(await play(guard(["a", "c"]), guard(["b", "c"]))).toEqual(["a", "c"]);
    expect(await play(guard(["a", "b", "c"]), guard(["b"]))).toEqual(["a", "b"]);
  });
});

it("holds the handoffs of a guarded OpenAI subagent to its caller's limit", async () => {
  const { guard, tool, run } = RUNS["the Agents SDK"];
  const policy = policyOf({ rules: { once: { tools: "transfer_to_Billing", limit: 1 } } });
  const options = { store: memoryStore(), id: "chat", otherTools: ["transfer_to_Billing"] };
  const billing = agents.scripted(["Billed.", "Billed."]);
  const transfer = () => [agents.call("transfer_to_Billing")];
  const { model, results } = agents.scripted([transfer(), transfer(), "Refused."]);
  const worker = new Agent({ name: "Triage", model, handoffs: [new Agent({ name: "Billing", model: billing.model })] });
  const work = async () => (await guard(policy, options).run(worker, "Go.")).finalOutput;
  await run(guard(policy, options), [call("delegate"), call("delegate")], [tool(z.object({}), work, "delegate")]);
  expect([billing.model.calls.length, results()]).toEqual([1, [expect.stringContaining("was not run")]]);
});

const WORKERS = {
  toolrailNodes: (policy, model, tools, options) => wire(toolrailNodes(policy, { model, tools, ...options })).compile(),
  toolrailMiddleware: (policy, model, tools, options) =>
    createAgent({ model, tools, middleware: [toolrailMiddleware(policy, options)] }),
};

describe.each(Object.entries(WORKERS))("a subagent with %s", (_, makeWorker) => {
  function team(leadPolicy, workerPolicy, options = {}, scripts = [LEAD, WORK]) {
    const { tools, ran } = shop();
    const [model, workerModel] = scripts.map((script) => new ScriptedModel([...script, "Done."]));
    const worker = makeWorker(policyOf(workerPolicy), workerModel, tools, options);
    const delegate = tool(() => worker.invoke(say()).then(() => "ok"), { name: "delegate", schema: z.object({}) });
    const middleware = [toolrailMiddleware(policyOf(leadPolicy), options)];
    return {
      ran,
      agent: createAgent({ model, tools: [delegate, ...tools], middleware, checkpointer: new MemorySaver() }),
    };
  }

  it.each([
    ["turn", undefined],
    ["conversation", undefined],
    ["conversation", memoryStore],
    ["shared", memoryStore],
  ])("shares a limit with the scope %s, and counts a call once", async (scope, store) => {
    const { agent, ran } = team(twice(scope), twice(scope), { store: store?.() });
    await agent.invoke(say(), thread());
    expect(ran).toEqual(["pay a", "pay b"]);
  });

  it("is held to its caller's rule, though its own has the same name", async () => {
    const { agent, ran } = team(only(["a", "c"]), only(["b", "c"]));
    await agent.invoke(say(), thread());
    expect(ran).toEqual(["pay a", "pay c"]);
  });

  it("has a person asked once", async () => {
    const policy = { rules: { ...ASK, ...LOOK_FIRST } };
    const { agent, ran } = team(policy, policy, {}, [[call("delegate")], [call("look", { id: "b" }), pay("b")]]);
    const asked = await agent.invoke(say(), thread());
    expect(ran).toEqual(["look b"]);
    const answers = [{ id: readOutcome(asked).requests[0].id, approved: true }];
    const result = await agent.invoke(answerApprovals(asked, answers), thread());
    expect([ran, readOutcome(result).status]).toEqual([["look b", "pay b"], "final"]);
  });
});

it("keeps a subagent's middleware in force under a supervisor that has its policy on trial", async () => {
  const [{ tools, ran }, policy] = [shop(), policyOf(only(["b"]))];
  const worker = WORKERS.toolrailMiddleware(policy, new ScriptedModel([...WORK, "Done."]), tools);
  const delegate = tool(() => worker.invoke(say()).then(() => "ok"), { name: "delegate", schema: z.object({}) });
  const model = new ScriptedModel([...LEAD, "Done."]);
  await WORKERS.toolrailMiddleware(policy, model, [delegate, ...tools], { mode: "warn" }).invoke(say());
  expect(ran).toEqual(["pay a", "pay b"]);
});
