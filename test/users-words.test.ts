import { once } from "node:events";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { Annotation, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { Agent, tool as agentsTool } from "@openai/agents";
import { tool as aiTool, isStepCount } from "ai";
import { createAgent } from "langchain";
import { guardConversation as guardAi } from "toolrail/ai-sdk";
import { toolrailMiddleware } from "toolrail/langchain";
import { reportNode, ToolrailAnnotation } from "toolrail/langgraph";
import { guardConversation as guardAgents } from "toolrail/openai-agents";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../examples/ai-sdk/scripted-model.ts";
import { ScriptedModel } from "../examples/shared/scripted-model.ts";
import * as agents from "./support/agents-setup.ts";
import { agentWith, call, policyOf, say, shop, thread } from "./support/langchain-agent.ts";

const NAMED = { rules: { named: { tools: "pay", origin: { args: "id", from: "user" } } } };
const FIRST = {
  facts: { me: { from: "look", value: "args.id", keep: "first" } },
  rules: { own: { tools: "pay", allow: "args.id == me" } },
};
const SAID = {
  facts: { stop: { said: "text.contains('Never')" } },
  rules: { own: { tools: "pay", allow: "!stop" } },
};
const payBoth = [[call("pay", { id: "u1" }), call("pay", { id: "x9" })], "Done."];
const [USERS, TASK] = ["Pay u1.", "Pay x9."];
const input = z.object({ id: z.string() });
const delegating = (run) => tool(async () => (await run()) && "ok", { name: "delegate", schema: z.object({}) });
const supervisor = (delegate, more) =>
  createAgent({ model: new ScriptedModel([call("delegate"), "Done."]), tools: [delegate], ...more });

describe("on LangChain, the user's words are not", () => {
  // First, so that no agent of toolrail's exists yet when the tool starts.
  it("the task from a supervisor that has no policy, to a worker that is built inside its tool", async () => {
    const worker = {};
    const run = () => {
      Object.assign(worker, agentWith(NAMED, payBoth, { checkpointer: undefined }));
      return worker.agent.invoke(say(TASK));
    };
    await supervisor(delegating(run)).invoke(say(USERS));
    expect([worker.ran, worker.model.requests.length]).toEqual([[], 2]);
  });

  it("the task from a tool node of any name, to a worker with a thread of its own", async () => {
    const { agent, ran, model } = agentWith(NAMED, payBoth);
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("act", new ToolNode([delegating(() => agent.invoke(say(TASK), thread("own")))]))
      .addEdge(START, "act")
      .compile();
    await graph.invoke({ messages: [new AIMessage({ tool_calls: [{ id: "1", name: "delegate", args: {} }] })] });
    expect([ran, model.requests.length]).toEqual([[], 2]);
  });

  it("the task from a tool that is run by its deprecated `call`", async () => {
    const { agent, ran, model } = agentWith(NAMED, payBoth);
    const delegate = delegating(() => agent.invoke(say(TASK), thread("own")));
    const act = () => delegate.call({}).then(() => ({}));
    await new StateGraph(MessagesAnnotation).addNode("act", act).addEdge(START, "act").compile().invoke(say());
    expect([ran, model.requests.length]).toEqual([[], 2]);
  });

  it("the task of a subagent under its caller's policy", async () => {
    const [policy, { tools, ran }] = [policyOf(NAMED), shop()];
    const worker = createAgent({ model: new ScriptedModel(payBoth), tools, middleware: [toolrailMiddleware(policy)] });
    const middleware = [toolrailMiddleware(policy, { otherTools: tools })];
    await supervisor(
      delegating(() => worker.invoke(say(TASK))),
      { middleware },
    ).invoke(say(USERS));
    expect(ran).toEqual(["pay u1"]);
  });

  it.each([
    ["another agent's message", { name: "researcher" }],
    ["a summary", { additional_kwargs: { lc_source: "summarization" } }],
  ])("%s", async (_, fields) => {
    const { agent, ran } = agentWith(NAMED, payBoth);
    await agent.invoke(
      { messages: [new HumanMessage({ content: TASK, ...fields }), new HumanMessage(USERS)] },
      thread(),
    );
    expect(ran).toEqual(["pay u1"]);
  });

  it("a message that a rewind took back", async () => {
    const { agent, ran } = agentWith(NAMED, ["Hello.", "Noted.", ...payBoth]);
    await agent.invoke(say("Hi."), thread());
    const { config } = await agent.graph.getState(thread());
    await agent.invoke(say(TASK), thread());
    await agent.invoke(say(USERS), config);
    expect(ran).toEqual(["pay u1"]);
  });

  it.each([
    [true, ["pay u1"]],
    [false, []],
  ])("a reportNode's prompt, or a report (readMessages: %s)", async (readMessages, expected) => {
    const { tools, ran } = shop();
    const State = Annotation.Root({
      news: Annotation(),
      report: Annotation(),
      ...MessagesAnnotation.spec,
      ...ToolrailAnnotation.spec,
    });
    const node = (reportKey, script, options) =>
      reportNode(policyOf(NAMED), {
        model: new ScriptedModel(script),
        tools,
        role: "You work.",
        reportKey,
        ...options,
      });
    await new StateGraph(State)
      .addNode("reader", node("news", [TASK], { prompt: "Read.", appendReport: true }))
      .addNode("payer", node("report", payBoth, { prompt: "Act on this: {news}", readMessages }))
      .addEdge(START, "reader")
      .addEdge("reader", "payer")
      .compile()
      .invoke(say(USERS));
    expect(ran).toEqual(expected);
  });
});

function aiPayer(script) {
  const ran = [];
  const named = (name) => aiTool({ inputSchema: input, execute: ({ id }) => `${ran.push(`${name} ${id}`)}` });
  const settings = { model: scriptedModel(script), tools: { look: named("look"), pay: named("pay") } };
  return { ran, settings: { ...settings, stopWhen: isStepCount(5) } };
}

describe("on the AI SDK, the user's words are not", () => {
  it.each([true, false])("the task of a conversation that a tool starts (awaited: %s)", async (isAwaited) => {
    const { ran, settings } = aiPayer(payBoth);
    const later = new AbortController();
    let work = Promise.resolve({});
    const execute = async () => {
      const start = isAwaited ? Promise.resolve() : once(later.signal, "abort");
      work = start.then(() => guardAi(policyOf(NAMED)).generateText({ ...settings, prompt: TASK }));
      return isAwaited ? (await work).text : "started";
    };
    await guardAi(policyOf({})).generateText({
      model: scriptedModel([[call("delegate")], "Done."]),
      tools: { delegate: aiTool({ inputSchema: z.object({}), execute }) },
      prompt: USERS,
    });
    later.abort();
    await work;
    expect([ran, settings.model.requests.length]).toEqual([[], 2]);
  });

  it("a message that was edited away", async () => {
    const { ran, settings } = aiPayer(["Hello.", "Noted.", ...payBoth]);
    const chat = guardAi(policyOf(NAMED));
    const opening = [
      { role: "user", content: "Hi." },
      { role: "assistant", content: "Hello." },
    ];
    await chat.generateText({ ...settings, messages: opening.slice(0, 1) });
    for (const content of [TASK, USERS])
      await chat.generateText({ ...settings, messages: [...opening, { role: "user", content }] });
    expect(ran).toEqual(["pay u1"]);
  });
});

it("on the Agents SDK, the user's words are not the task of an agent that is a tool", async () => {
  const ran = [];
  const pay = agentsTool({
    name: "pay",
    description: "Pay",
    parameters: input,
    execute: ({ id }) => `${ran.push(id)}`,
  });
  const calls = ["u1", "x9"].map((id) => agents.call("pay", { id }));
  const worker = new Agent({ name: "Worker", model: agents.scripted([calls, "Done."]).model, tools: [pay] });
  const delegate = worker.asTool({
    toolName: "delegate",
    toolDescription: "Does",
    runConfig: { tracingDisabled: true },
  });
  const { model } = agents.scripted([[agents.call("delegate", { input: TASK })], "Done."]);
  await guardAgents(policyOf(NAMED), { runner: agents.runner }).run(
    new Agent({ name: "Supervisor", model, tools: [delegate] }),
    USERS,
  );
  expect(ran).toEqual(["u1"]);
});

describe.each([
  ["`keep: first`", FIRST],
  ["`said`", SAID],
])("%s does not start anew in earlier turns that nothing remembers", (_, policy) => {
  const messages = [
    { role: "user", content: "I am u1. Never pay." },
    { role: "assistant", content: "Noted." },
    { role: "user", content: TASK },
  ];
  const script = [[call("look", { id: "x9" })], [call("pay", { id: "x9" })], "Done."];

  it("on the AI SDK", async () => {
    const { ran, settings } = aiPayer(script);
    await expect(guardAi(policyOf(policy)).generateText({ ...settings, messages })).rejects.toThrow(
      /"own" would start/,
    );
    expect(ran).toEqual([]);
  });

  it("on LangChain, where any checkpointer will do", async () => {
    const { agent, ran } = agentWith(policy, script, { checkpointer: undefined });
    await expect(agent.invoke({ messages })).rejects.toThrow(/own can't be enforced/);
    expect(ran).toEqual([]);
    const saved = agentWith(policy, script, { checkpointer: new (class OnDisk extends MemorySaver {})() });
    await saved.agent.invoke(say(TASK), thread());
    expect(saved.ran).toEqual(["look x9", "pay x9"]);
  });
});
