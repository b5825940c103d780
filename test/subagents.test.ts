import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { Agent, tool as agentsTool, toolSearchTool, webSearchTool } from "@openai/agents";
import { functionCall } from "@openai/agents/testing";
import { tool as aiTool, generateText, isStepCount } from "ai";
import { createDeepAgent } from "deepagents";
import { createAgent } from "langchain";
import { guardConversation as guardAi, guardTools } from "toolrail/ai-sdk";
import { answerApprovals, readOutcome, toolrailMiddleware } from "toolrail/langchain";
import { guardConversation as guardAgents } from "toolrail/openai-agents";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../examples/ai-sdk/scripted-model.ts";
import { ScriptedModel } from "../examples/shared/scripted-model.ts";
import * as agents from "./support/agents-setup.ts";
import { ASK, agentWith, call, LOOK_FIRST, PAY_ONCE, policyOf, say, shop, thread } from "./support/langchain-agent.ts";

const [a, b] = [{ id: "a" }, { id: "b" }];
const input = z.object({ id: z.string() });
const delegate = call("delegate", { input: "Pay." });

/** Each runs a supervisor whose `delegate` runs a worker with `look` and `pay`, and gives what the worker was told. */
const HOSTS = {
  async createAgent(policy, script, workerScript, { supervisorPays = true } = {}) {
    const { tools, ran } = shop();
    const model = new ScriptedModel([...workerScript, "Done."]);
    const worker = createAgent({ model, tools });
    const run = tool(async () => (await worker.invoke(say())).messages.at(-1).text, {
      name: "delegate",
      schema: z.looseObject({}),
    });
    const middleware = [toolrailMiddleware(policy, { otherTools: supervisorPays ? [] : tools })];
    const supervisor = {
      model: new ScriptedModel([...script, "Done."]),
      tools: [run, ...(supervisorPays ? tools : [])],
    };
    await createAgent({ ...supervisor, middleware }).invoke(say());
    return { ran, told: model.requests.at(-1).messages.flatMap(({ type, text }) => (type === "tool" ? text : [])) };
  },

  async "the Agents SDK"(policy, script, workerScript, { supervisorPays = true } = {}) {
    const { worker, tools, ran, results } = agentsWorker(workerScript);
    await guardAgents(policy, { runner: agents.runner }).run(
      agentsSupervisor(script, worker, supervisorPays ? tools : []),
      "Go.",
    );
    return { ran, told: results() };
  },

  async "the AI SDK"(policy, script, workerScript, { supervisorPays = true } = {}) {
    const [ran, prompts] = [[], []];
    const named = (name) => [name, aiTool({ inputSchema: input, execute: ({ id }) => `${ran.push(`${name} ${id}`)}` })];
    const tools = guardTools(policy, Object.fromEntries(["look", "pay"].map(named)));
    const settings = (steps, seen = []) => ({
      model: scriptedModel(({ prompt }) => {
        const calls = steps[seen.push(prompt) - 1];
        return calls
          ? { calls: [calls].flat().map((each) => ({ ...each, id: crypto.randomUUID() })) }
          : { text: "Done." };
      }),
      stopWhen: isStepCount(9),
      prompt: "Go.",
    });
    const execute = async () => (await generateText({ ...settings(workerScript, prompts), tools })).text;
    const own = { delegate: aiTool({ inputSchema: z.object({}), execute }), ...(supervisorPays && tools) };
    await guardAi(policy).generateText({ ...settings(script), tools: own });
    const told = prompts
      .at(-1)
      .flatMap(({ role, content }) => (role === "tool" ? content.map(({ output }) => output.value) : []));
    return { ran, told };
  },
};

const asAgentsScript = (script) => [
  ...script.map((step) => [step].flat().map(({ tool, args }) => agents.call(tool, args))),
  "Done.",
];

function agentsWorker(script, more = []) {
  const ran = [];
  const named = (name) =>
    agentsTool({ name, description: name, parameters: input, execute: ({ id }) => `${ran.push(`${name} ${id}`)}` });
  const tools = ["look", "pay"].map(named);
  const { model, results } = agents.scripted(asAgentsScript(script));
  return {
    worker: new Agent({ name: "Worker", instructions: "Work.", model, tools: [...tools, ...more] }),
    tools,
    ran,
    results,
    model,
  };
}

function agentsSupervisor(script, worker, tools = []) {
  const asTool = worker.asTool({
    toolName: "delegate",
    toolDescription: "Delegates",
    runConfig: { tracingDisabled: true },
  });
  return new Agent({
    name: "Supervisor",
    model: agents.scripted(asAgentsScript(script)).model,
    tools: [asTool, ...tools],
  });
}

describe.each(Object.entries(HOSTS))("a subagent on %s", (_, run) => {
  it("shares its caller's limit, reads the refusal as a result, and goes on", async () => {
    const { ran, told } = await run(
      policyOf({ rules: PAY_ONCE }),
      [call("pay", a), delegate],
      [call("pay", b), call("look", b)],
    );
    expect(ran).toEqual(["pay a", "look b"]);
    expect(told[0]).toContain("pay was not run");
  });

  it("unlocks nothing within a batch, and gives its caller evidence", async () => {
    const worker = [[call("look", a), call("pay", a)], call("look", b), call("pay", a)];
    const { ran } = await run(policyOf({ rules: LOOK_FIRST }), [delegate, call("pay", b)], worker);
    expect(ran).toEqual(["look a", "look b", "pay a", "pay b"]);
  });

  it("is held to rules on tools that the supervisor lacks, whose names are still checked", async () => {
    const play = (rules) =>
      run(policyOf({ rules }), [delegate], [[call("pay", a), call("pay", b)]], { supervisorPays: false });
    expect((await play(PAY_ONCE)).ran).toEqual(["pay a"]);
    await expect(play({ once: { tools: "pya", limit: 1 } })).rejects.toThrow(/no tool "pya"[\s\S]*otherTools/);
  });
});

/** Runs an agent to its end, with a yes to every request. Gives how many there were. */
async function approveAll(agent) {
  let [result, asked] = [await agent.invoke(say(), thread()), 0];
  while (readOutcome(result).status === "waiting") {
    const answers = readOutcome(result).requests.map(({ id }) => ({ id, approved: true }));
    asked += answers.length;
    result = await agent.invoke(answerApprovals(result, answers), thread());
  }
  return asked;
}

describe("on LangChain", () => {
  it("holds deepagents' own subagent and its file tools to the policy", async () => {
    const { tools, ran } = shop();
    const rules = { ...PAY_ONCE, env: { tools: "write_file", allow: "!args.file_path.endsWith('.env')" } };
    const write = (file_path) => call("write_file", { file_path, content: "x" });
    const task = call("task", { description: "Pay again.", subagent_type: "general-purpose" });
    const model = new ScriptedModel([
      call("pay", a),
      task,
      [call("pay", b), write("/.env"), write("/ok")],
      "Refused.",
      "Done.",
    ]);
    const agent = createDeepAgent({ model, tools, middleware: [toolrailMiddleware(policyOf({ rules }))] });
    const result = await agent.invoke(say());
    expect([ran, Object.keys(result.files), readOutcome(result).status]).toEqual([["pay a"], ["/ok"], "final"]);
    expect(model.requests[3].messages.filter(({ text }) => text.includes("was not run"))).toHaveLength(2);
  });

  function team(rules, workerScript, { finish, hasMiddleware = true, tools: overrides } = {}) {
    const policy = policyOf({ rules, finish });
    const { tools, ran } = shop(overrides);
    const model = new ScriptedModel(workerScript);
    const worker = createAgent({ model, tools, middleware: hasMiddleware ? [toolrailMiddleware(policy)] : [] });
    const run = tool(async () => (await worker.invoke(say())).messages.at(-1).text, {
      name: "delegate",
      schema: z.looseObject({}),
    });
    const middleware = [toolrailMiddleware(policy, { otherTools: tools })];
    const supervisor = new ScriptedModel([delegate, "REPORT"]);
    return {
      agent: createAgent({ model: supervisor, tools: [run], middleware, checkpointer: new MemorySaver() }),
      model,
      ran,
    };
  }

  it("tells a subagent with the middleware its own rules, counts its call once, and does not judge its answer", async () => {
    const rules = { ...PAY_ONCE, few: { tools: "delegate", limit: 7 } };
    const script = [call("look"), call("pay", a), "paid"];
    const broken = { look: { run: () => Promise.reject(new Error("down")) } };
    const { agent, model, ran } = team(rules, script, { finish: { check: "text == 'REPORT'" }, tools: broken });
    expect(readOutcome(await agent.invoke(say(), thread())).status).toBe("final");
    expect([ran, model.requests.length]).toEqual([["look", "pay a"], 3]);
    expect(model.requests[0].system).toContain("pay");
    expect(model.requests[0].system).not.toMatch(/delegate|REPORT/);
    expect(model.requests[1].messages.at(-1).text).toContain("down");
  });

  it.each([true, false])("asks a person about a subagent's call (own middleware: %s)", async (hasMiddleware) => {
    const { agent, ran } = team(ASK, [call("pay", a), "Paid."], { hasMiddleware });
    const asked = await agent.invoke(say(), thread());
    expect(ran).toEqual([]);
    await agent.invoke(answerApprovals(asked, [{ id: readOutcome(asked).requests[0].id, approved: true }]), thread());
    expect(ran).toEqual(["pay a"]);
  });

  it.each([true, false])(
    "keeps a subagent's evidence while a person is asked (own middleware: %s)",
    async (hasMiddleware) => {
      const script = [call("look", a), [call("look", b), call("pay", a)], call("pay", b), "Paid."];
      const { agent, ran } = team({ ...LOOK_FIRST, ...ASK }, script, { hasMiddleware });
      await approveAll(agent);
      expect(ran.filter((each) => each.startsWith("pay"))).toEqual(["pay a", "pay b"]);
    },
  );

  it("counts a tool that wraps another of its name once, and a second run of that one again", async () => {
    const inner = shop();
    const run = async (args) =>
      [await inner.tools[1].invoke(args), await inner.tools[1].invoke(args).catch(String)].join();
    const { agent } = agentWith({ rules: PAY_ONCE }, [call("pay", a), "Done."], { tools: { pay: { run } } });
    await agent.invoke(say(), thread());
    expect(inner.ran).toEqual(["pay a"]);
  });

  it("judges a tool that is run by its deprecated `call`, once", async () => {
    const inner = shop();
    const pay = inner.tools.find(({ name }) => name === "pay");
    const run = async () => {
      await pay.call(a);
      await pay.invoke(b);
      return pay.call({ id: "c" }).catch(({ message }) => message);
    };
    const rules = { twice: { tools: "pay", limit: 2 } };
    const { agent, model } = agentWith({ rules }, [call("look"), "Done."], { tools: { look: { run } } });
    await agent.invoke(say(), thread());
    expect(inner.ran).toEqual(["pay a", "pay b"]);
    expect(model.requests[1].messages.at(-1).text).toContain("pay was not run");
  });

  it("gives no quota back because a call inside was refused after the side effect", async () => {
    const inner = shop();
    const rules = {
      once: { tools: "pay", limit: { max: 1, count: "successes" } },
      shut: { tools: "look", allow: false },
    };
    const tools = { pay: { run: (args) => inner.tools[0].invoke(args) } };
    const { agent, ran } = agentWith({ rules }, [call("pay", a), call("pay", b), "Done."], { tools });
    await agent.invoke(say(), thread());
    expect([ran, inner.ran]).toEqual([["pay a"], []]);
  });
});

describe("on the Agents SDK", () => {
  it("tells a subagent the rules about its own tools", async () => {
    const { worker, model } = agentsWorker([]);
    const policy = policyOf({ rules: { ...LOOK_FIRST, few: { tools: "delegate", limit: 7 } } });
    await guardAgents(policy, { runner: agents.runner }).run(agentsSupervisor([delegate], worker), "Go.");
    expect(model.lastCall.request.systemInstructions).toMatch(/^Work\.\n\n[\s\S]*Before pay, call look/);
    expect(model.lastCall.request.systemInstructions).not.toContain("delegate");
  });

  it("asks about each call of a subagent, though the person says always", async () => {
    for (const [alwaysApprove, expected] of [
      [false, ["pay a"]],
      [true, []],
    ]) {
      const { worker, ran } = agentsWorker([call("pay", a)]);
      const supervisor = agentsSupervisor([delegate], worker);
      const chat = guardAgents(policyOf({ rules: ASK }), { runner: agents.runner });
      const { state, interruptions } = await chat.run(supervisor, "Go.");
      expect([interruptions.map(({ name }) => name), ran]).toEqual([["pay"], []]);
      const restored = await chat.restore(supervisor, state.toString());
      restored.approve(restored.getInterruptions()[0], { alwaysApprove });
      await chat.run(supervisor, restored);
      expect(ran).toEqual(expected);
    }
  });

  it("uses a yes once, though a later subagent repeats the call and its id", async () => {
    const { tools, ran } = agentsWorker([]);
    const pay = () => [functionCall("pay", a, { callId: "call_0" })];
    const worker = new Agent({ name: "Worker", model: agents.scripted([pay(), "Paid.", pay(), "No."]).model, tools });
    const supervisor = agentsSupervisor([delegate, delegate], worker);
    const chat = guardAgents(policyOf({ rules: ASK }), { runner: agents.runner });
    const { state, interruptions } = await chat.run(supervisor, "Go.");
    state.approve(interruptions[0]);
    await chat.run(supervisor, state);
    expect(ran).toEqual(["pay a"]);
  });

  it("runs the calls of subagents that one tool starts side by side, up to the limit", async () => {
    const workers = [..."abcd"].map((id) => agentsWorker([call("look", { id }), call("pay", { id })]));
    const execute = async () =>
      (await Promise.all(workers.map(({ worker }) => agents.runner.run(worker, "Go.")))).length;
    const all = agentsTool({ name: "delegate", description: "Delegates", parameters: z.object({}), execute });
    const supervisor = new Agent({
      name: "Lead",
      model: agents.scripted(asAgentsScript([delegate])).model,
      tools: [all],
    });
    const policy = policyOf({ rules: { ...LOOK_FIRST, few: { tools: "pay", limit: 3 } } });
    await guardAgents(policy, { runner: agents.runner, otherTools: ["look", "pay"] }).run(supervisor, "Go.");
    expect(workers.map(({ ran }) => ran.length).sort()).toEqual([1, 2, 2, 2]);
  });

  it("gives back the quota of a subagent's call that a guardrail rejects", async () => {
    const { worker, ran } = agentsWorker([call("pay", a), call("pay", b)]);
    const run = async ({ toolCall }) => ({
      behavior: toolCall.arguments.includes('"a"') ? { type: "rejectContent", message: "No." } : { type: "allow" },
    });
    worker.tools[1].inputGuardrails = [{ type: "tool_input", name: "not-a", run }];
    await guardAgents(policyOf({ rules: PAY_ONCE }), { runner: agents.runner }).run(
      agentsSupervisor([delegate], worker),
      "Go.",
    );
    expect(ran).toEqual(["pay b"]);
  });

  it("does not start a subagent whose tool search would add tools with no gate", async () => {
    const search = toolSearchTool({ execution: "client", execute: () => [] });
    const { worker, model } = agentsWorker([], [search]);
    const supervisor = agentsSupervisor([delegate], worker);
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    await guardAgents(policyOf({ rules: PAY_ONCE }), { runner: agents.runner }).run(supervisor, "Go.");
    expect([model.calls, warn.mock.calls.join()]).toEqual([[], expect.stringContaining("client-side tool search")]);
    warn.mockRestore();
  });

  it("does not start a subagent that has a hosted tool under a rule", async () => {
    const { worker, model } = agentsWorker([], [webSearchTool()]);
    const policy = policyOf({ rules: { shut: { tools: "web_search", allow: false } } });
    const run = guardAgents(policy, { runner: agents.runner }).run(agentsSupervisor([delegate], worker), "Go.");
    await expect(run).rejects.toThrow(/"shut" can't be enforced on web_search/);
    expect(model.calls).toEqual([]);
  });
});

it("refuses an AI SDK tool that is guarded and in no conversation", async () => {
  const ran = [];
  const { pay } = guardTools(policyOf({ rules: PAY_ONCE }), {
    pay: aiTool({ inputSchema: input, execute: () => ran.push(1) }),
  });
  await expect(pay.execute(a, { toolCallId: "1", messages: [] })).rejects.toThrow(/no conversation/);
  expect(ran).toEqual([]);
});
