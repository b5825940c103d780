import { ChatAnthropic } from "@langchain/anthropic";
import { HumanMessage, ToolMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import {
  Command,
  END,
  getCurrentTaskInput,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { definePolicy, memoryStore } from "toolrail";
import { guardTools } from "toolrail/langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { call, ScriptedModel } from "../../../examples/shared/scripted-model.ts";
import { graphLoop, recordingTools, reopened, State, thread, user, wire } from "../../../test/support/graph-loop.ts";
import { readOutcome, toolrailNodes } from "./index.ts";

const rules = (rules, more) => definePolicy({ version: 1, rules, ...more });
const payOnce = rules({ once: { tools: "pay", limit: 1 } });
const look = (id) => call("look", { id });
const pay = (id, callId) => call("pay", { id }, callId);
const extra = (body, more) => [tool(body, { name: "extra", description: "extra", schema: z.object({}), ...more })];
const results = ({ messages }) => messages.filter(ToolMessage.isInstance).map(({ status }) => status);

describe("the tool node", () => {
  it("runs the calls of a batch at the same time", async () => {
    const releases = [];
    const meet = () => new Promise((release) => releases.push(release) === 2 && releases.map((each) => each("met")));
    const { graph } = graphLoop(payOnce, [[call("extra"), call("extra")], "Done."], { extra: extra(meet) });
    expect(results(await graph.invoke(user(), thread()))).toEqual(["success", "success"]);
  });

  it("judges a long batch in order, and answers each call once though ids repeat", async () => {
    const batch = Array.from({ length: 12 }, (_, index) => pay(`${index}`, "same"));
    const { graph, ran } = graphLoop(payOnce, [batch, "Done."]);
    expect(results(await graph.invoke(user(), thread()))).toEqual(["success", ...Array(11).fill("error")]);
    expect(ran).toEqual(["pay 0"]);
  });

  it("answers a thrown error, bad arguments and an unknown tool with an error result", async () => {
    const script = [[call("extra"), call("pay", { id: 5 }), call("pya")], "Sorry."];
    const { graph, ran } = graphLoop(payOnce, script, { extra: extra(() => Promise.reject(new Error("It broke."))) });
    const result = await graph.invoke(user(), thread());
    expect([results(result), ran]).toEqual([["error", "error", "error"], []]);
    expect(result.messages[2].text).toContain("It broke.");
  });

  it("gives a tool the state, the context and an idempotency key", async () => {
    const seen = [];
    const body = (_, { state, context, configurable }) =>
      `${seen.push(state.note, getCurrentTaskInput().note, context.who, configurable.idempotencyKey)}`;
    const { graph } = graphLoop(payOnce, [call("extra"), "Done."], { extra: extra(body) });
    await graph.invoke({ ...user(), note: "n" }, { ...thread(), context: { who: "w" } });
    expect(seen).toEqual(["n", "n", "w", expect.stringMatching(/./)]);
  });

  it("follows a tool's Command, answers its call, and counts it as evidence", async () => {
    const policy = rules({ after: { tools: "pay", after: "extra" } });
    const body = () => new Command({ update: { note: "set" }, goto: "aside" });
    const { rail, ran } = graphLoop(policy, [call("extra"), pay("a"), "Done."], { extra: extra(body) });
    const graph = wire(rail)
      .addNode("aside", ({ note }) => ({ note: `${note} and seen` }))
      .addConditionalEdges("turn", () => [], ["aside"]);
    const result = await graph.compile().invoke(user());
    expect([result.note, results(result), ran]).toEqual(["set and seen", ["success", "success"], ["pay a"]]);
  });

  it("lets a tool hand off to the parent graph", async () => {
    const body = () => new Command({ graph: Command.PARENT, goto: "other", update: { note: "handed" } });
    const { rail } = graphLoop(rules({}), [call("extra")], { extra: extra(body) });
    const parent = new StateGraph(State)
      .addNode("inner", wire(rail).compile(), { ends: ["other"] })
      .addNode("other", ({ note }) => ({ note: `${note} over` }))
      .addEdge(START, "inner");
    expect((await parent.compile().invoke(user())).note).toBe("handed over");
  });

  it("ends the turn on a returnDirect tool, once nothing is owed", async () => {
    const policy = rules({}, { finish: { requires: ["look"] } });
    const script = [call("extra"), look("a"), call("extra")];
    const { graph, model } = graphLoop(policy, script, { extra: extra(() => "Direct.", { returnDirect: true }) });
    const result = await graph.invoke(user(), thread());
    expect(readOutcome(result)).toMatchObject({ status: "final", report: "Direct." });
    expect([result.messages.at(-1).type, model.requests.length]).toEqual(["tool", 3]);
  });

  it("counts a guarded tool once", async () => {
    const { tools, ran } = recordingTools();
    const model = new ScriptedModel([pay("a"), pay("b"), "Done."]);
    await wire(toolrailNodes(payOnce, { model, tools: guardTools(payOnce, tools) }))
      .compile()
      .invoke(user());
    expect(ran).toEqual(["pay a"]);
  });

  it("pays once under concurrent runs and a replay from an old checkpoint", async () => {
    const { graph, ran } = graphLoop(payOnce, ({ messages }) => (messages.at(-1).type === "tool" ? "Done." : pay("a")));
    await Promise.all([graph.invoke(user(), thread()), graph.invoke(user(), thread())]);
    const history = [];
    for await (const snapshot of graph.getStateHistory(thread())) history.push(snapshot);
    for (const { config } of history.filter(({ next }) => next.length > 0)) await graph.invoke(null, config);
    expect(ran).toEqual(["pay a"]);
  });
});

describe("the model step", () => {
  it("sends one system message: the history's, the application's, then the rules", async () => {
    const { graph, model } = graphLoop(payOnce, ["Hi."], { systemPrompt: ({ note }) => `Note ${note}.` });
    await graph.invoke({ messages: [{ role: "system", content: "Own." }, ...user().messages], note: "n" }, thread());
    expect(model.requests[0].messages.map(({ type }) => type)).toEqual(["system", "human"]);
    expect(model.requests[0].system).toBe(`Own.\n\nNote n.\n\n${payOnce.prompt}`);
  });

  it("neither keeps nor streams a rejected answer", async () => {
    const { graph } = graphLoop(rules({}, { finish: { requires: ["look"] } }), ["A guess.", look("a"), "The truth."]);
    let streamed = "";
    for await (const [{ text }] of await graph.stream(user(), { ...thread(), streamMode: "messages" }))
      streamed += text;
    expect(streamed).toBe("look doneThe truth.");
    expect(JSON.stringify((await graph.getState(thread())).values.messages)).not.toContain("A guess.");
  });

  it("takes a message that a node adds in mid-turn for no new turn", async () => {
    const { rail, ran } = graphLoop(rules({ once: { tools: "pay", limit: { max: 1, scope: "turn" } } }), [
      ...[pay("a"), "Done.", pay("b"), "No."],
      ...[pay("c"), "Done."],
    ]);
    const graph = new StateGraph(State)
      .addNode("turn", rail.startTurn)
      .addNode("model", rail.callModel)
      .addNode("tools", rail.runTool)
      .addNode("critic", ({ note }) =>
        note ? {} : new Command({ update: { note: "once", messages: [new HumanMessage("Again.")] }, goto: "model" }),
      )
      .addEdge(START, "turn")
      .addEdge("turn", "model")
      .addConditionalEdges("model", rail.routeCalls("tools", "critic"))
      .addEdge("tools", "model")
      .compile({ checkpointer: new MemorySaver() });
    await graph.invoke(user(), thread());
    await graph.invoke(user(), thread());
    expect(ran).toEqual(["pay a", "pay c"]);
  });

  it("keeps two named agents of one graph apart", async () => {
    const [a, b] = ["a", "b"].map((name) => graphLoop(payOnce, [pay(name), pay(name), name], { name }));
    const graph = new StateGraph(State);
    for (const [name, { rail }, done] of [
      ["a", a, "b-turn"],
      ["b", b, END],
    ]) {
      graph
        .addSequence([
          [`${name}-turn`, rail.startTurn],
          [name, rail.callModel],
        ])
        .addNode(`${name}-tools`, rail.runTool)
        .addConditionalEdges(name, rail.routeCalls(`${name}-tools`, done))
        .addEdge(`${name}-tools`, name);
    }
    const result = await graph
      .addEdge(START, "a-turn")
      .compile({ checkpointer: new MemorySaver() })
      .invoke(user(), thread());
    expect([a.ran, b.ran]).toEqual([["pay a"], ["pay b"]]);
    expect([readOutcome(result, "a").report, readOutcome(result, "b").report]).toEqual(["a", "b"]);
  });

  async function requestOf(createModel, policy, options) {
    const bodies = [];
    const fetch = async (_, { body }) => {
      bodies.push(JSON.parse(body));
      return new Response("{}", { status: 401 });
    };
    const rail = toolrailNodes(policy, { model: createModel(fetch), tools: recordingTools().tools, ...options });
    await expect(wire(rail).compile().invoke(user())).rejects.toThrow("401");
    return bodies[0];
  }
  const openAi = (fetch) => new ChatOpenAI({ model: "gpt-4.1", apiKey: "none", configuration: { fetch } });
  const anthropic = (fetch) =>
    new ChatAnthropic({ model: "claude-haiku-4-5", apiKey: "none", clientOptions: { fetch } });

  it("leaves parallel calls on, unless asked", async () => {
    const off = { parallelToolCalls: false };
    const lookFirst = rules({ first: { tools: "look", first: "turn" } });
    expect(await requestOf(openAi, payOnce)).not.toHaveProperty("parallel_tool_calls");
    expect(await requestOf(anthropic, payOnce)).not.toHaveProperty("tool_choice");
    expect((await requestOf(openAi, payOnce, off)).parallel_tool_calls).toBe(false);
    const single = { disable_parallel_tool_use: true };
    expect((await requestOf(anthropic, payOnce, off)).tool_choice).toEqual({ type: "auto", ...single });
    expect((await requestOf(anthropic, lookFirst, off)).tool_choice).toEqual({ type: "tool", name: "look", ...single });
  });
});

describe("a graph that is wired wrongly", () => {
  it("names a tool that the agent lacks, a tool given twice, and a missing model", () => {
    expect(() => graphLoop(rules({ once: { tools: "pya", limit: 1 } }), [])).toThrow(/pya.*pay/s);
    expect(() => graphLoop(payOnce, [], { extra: recordingTools().tools })).toThrow("two tools named look");
    expect(() => graphLoop(payOnce, [], { model: undefined })).toThrow("needs `model`");
  });

  it("says that startTurn is missing", async () => {
    const { rail } = graphLoop(payOnce, ["Hi."]);
    const graph = new StateGraph(State).addNode("model", rail.callModel).addEdge(START, "model").compile();
    await expect(graph.invoke(user())).rejects.toThrow("Add startTurn");
  });

  it("runs nothing from a plain edge to the tool node", async () => {
    const { rail, ran } = graphLoop(payOnce, [pay("a")]);
    const graph = new StateGraph(State).addSequence({
      turn: rail.startTurn,
      model: rail.callModel,
      tools: rail.runTool,
    });
    await expect(graph.addEdge(START, "turn").compile().invoke(user())).rejects.toThrow("routeCalls");
    expect(ran).toEqual([]);
  });

  it("refuses to keep a limit in a subgraph that forgets, and keeps it with either remedy", async () => {
    const payTwice = async (innerCheckpointer, options) => {
      const paid = [];
      const saver = new MemorySaver();
      for (const id of ["a", "b"]) {
        const { graph, ran } = graphLoop(payOnce, [pay(id), "Done."], { checkpointer: innerCheckpointer, ...options });
        const parent = new StateGraph(MessagesAnnotation).addNode("inner", graph).addEdge(START, "inner");
        await parent.compile({ checkpointer: reopened(saver) }).invoke(user(), thread());
        paid.push(...ran);
      }
      return paid;
    };
    await expect(payTwice(null)).rejects.toThrow("checkpointer: true");
    expect(await payTwice(true)).toEqual(["pay a"]);
    expect(await payTwice(null, { store: memoryStore() })).toEqual(["pay a"]);
  });
});
