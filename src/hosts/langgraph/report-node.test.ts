import { Annotation, END, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { definePolicy } from "toolrail";
import { describe, expect, it } from "vitest";
import { call, ScriptedModel } from "../../../examples/shared/scripted-model.ts";
import { recordingTools, reopened, thread } from "../../../test/support/graph-loop.ts";
import { answerApprovals, readOutcome, readThoughts, reportNode, stopOnSignal, ToolrailAnnotation } from "./index.ts";

const State = Annotation.Root({
  question: Annotation(),
  first: Annotation(),
  second: Annotation(),
  ...ToolrailAnnotation.spec,
});
const finish = {
  requires: ["look"],
  signal: { marker: "VERDICT", values: ["YES", "NO"], required: false },
  retries: 1,
};
const contract = definePolicy({ version: 1, finish });
const look = call("look", { id: "a" });
const pay = (id) => call("pay", { id });
const input = { question: "Will it?" };

function analyst(script, { policy = contract, ...options } = {}) {
  const { tools, ran } = recordingTools();
  const model = new ScriptedModel(script);
  const setup = { model, tools, role: "You analyse.", prompt: "Answer: {question}", reportKey: "first", ...options };
  return { node: reportNode(policy, setup), model, ran };
}
const alone = ({ node }, checkpointer) =>
  new StateGraph(State).addNode("a", node).addEdge(START, "a").compile({ checkpointer });

describe("reportNode", () => {
  it("fills the prompt from the state, the tools and the contract, and leaves braces in values alone", async () => {
    const a = analyst([look, "Yes."], { prompt: "{question} With {tool_names}. {format_instructions}" });
    await alone(a).invoke({ question: "Is {tool_names} {{so}} $&?" });
    const [system, task] = a.model.requests[0].messages;
    expect(system.text).toBe(`You analyse.\n\n${contract.prompt}`);
    expect(task.text).toMatch(/^Is \{tool_names\} \{\{so\}\} \$&\? With look, pay\. .*VERDICT/s);
  });

  it("calls no model when a value or the report's key is missing", async () => {
    const [a, b] = [analyst([]), analyst([], { reportKey: "frist" })];
    await expect(alone(a).invoke({ first: "x" })).rejects.toThrow("no value for {question}");
    await expect(alone(b).invoke(input)).rejects.toThrow("no key frist");
    expect(() => analyst([], { role: "" })).toThrow("needs `role`");
    expect([...a.model.requests, ...b.model.requests]).toEqual([]);
  });

  it("writes its key once, with the accepted answer", async () => {
    const a = analyst(["A guess.", { text: "Let me look.", calls: [look] }, "The report."]);
    const written = [];
    for await (const [, update] of await alone(a).stream(input, { streamMode: "updates", subgraphs: true })) {
      written.push(...Object.values(update).flatMap((values) => ("first" in values ? [values.first] : [])));
    }
    expect(written).toEqual(["The report."]);
  });

  it("fills the role anew on each run, and leaves its other braces", async () => {
    const rest = '{"a": {"b": 1}} {name} {{name}} {constructor} {toString} {} {a.b}';
    const a = analyst([look, "One.", look, "Two."], { role: `On {question} use {tool_names}. {{question}} ${rest}` });
    const graph = alone(a);
    for (const question of ["A {first}", "B"]) await graph.invoke({ question });
    expect(a.model.requests.map(({ system }) => system.split("\n")[0])).toEqual(
      ["A {first}", "A {first}", "B", "B"].map((question) => `On ${question} use look, pay. {question} ${rest}`),
    );
    await expect(alone(analyst([], { role: "See {second}." })).invoke(input)).rejects.toThrow(
      "The role has no value for {second}",
    );
  });

  it("names an option that can't work", async () => {
    expect(() => analyst([], { onFailure: "skip" })).toThrow('"throw" or "continue", not "skip"');
    expect(() => analyst([], { reportKey: "messages" })).toThrow("appendReport: true");
    for (const option of ["readMessages", "appendReport"]) {
      await expect(alone(analyst([], { [option]: true })).invoke(input)).rejects.toThrow(
        `\`${option}\` needs the state's messages`,
      );
    }
  });

  it("writes no report when its turn fails, and says why", async () => {
    const result = await alone(analyst(["A guess.", "VERDICT: YES"], { onFailure: "continue" })).invoke(input);
    expect(result).not.toHaveProperty("first");
    expect(readOutcome(result, "a")).toMatchObject({ status: "failed", reasons: ["finish.requires"] });
  });

  it("starts a turn on each run, and keeps a conversation's limit across a restart", async () => {
    const policy = definePolicy({ version: 1, finish, rules: { once: { tools: "pay", limit: 1 } } });
    const saver = new MemorySaver();
    await alone(analyst([[look, pay("a")], "One."], { policy }), saver).invoke(input, thread());
    const again = analyst(["Too soon.", [look, pay("b")], "Two."], { policy });
    const result = await alone(again, reopened(saver)).invoke(input, thread());
    expect([again.ran, result.first]).toEqual([["look a"], "Two."]);
  });

  it("refuses to keep such a limit inside a subgraph that forgets", async () => {
    const a = analyst([], { policy: definePolicy({ version: 1, rules: { once: { tools: "pay", limit: 1 } } }) });
    const parent = alone({ node: alone(a) }, new MemorySaver());
    await expect(parent.invoke(input, thread())).rejects.toThrow("checkpointer: true");
  });

  it("streams the accepted answer, and no other", async () => {
    const options = { streamMode: "messages", subgraphs: true };
    const streamed = [];
    for await (const [, [{ type, text }]] of await alone(analyst(["A guess.", look, "The report."])).stream(
      input,
      options,
    )) {
      if (type === "ai" && text) streamed.push(text);
    }
    expect(streamed).toEqual(["The report."]);
  });

  it("waits for an approval, and goes on after a restart without repeating a step", async () => {
    const policy = definePolicy({ version: 1, finish, think: {}, rules: { ask: { tools: "pay", approve: true } } });
    const saver = new MemorySaver();
    const before = analyst([call("think", { thought: "Pay." }), [look, pay("a")]], { policy });
    const waiting = await alone(before, saver).invoke(input, thread());
    const [{ id }] = readOutcome(waiting, "a").requests;
    const after = analyst(["Paid."], { policy });
    const result = await alone(after, reopened(saver)).invoke(
      answerApprovals(waiting, [{ id, approved: true }]),
      thread(),
    );
    expect([before.ran, after.ran, result.first]).toEqual([["look a"], ["pay a"], "Paid."]);
    expect(readThoughts(result, "a")).toHaveLength(1);
  });
});

describe("a team", () => {
  it.each([
    ["a signal", [look, "VERDICT: **no**"], undefined],
    ["no signal", [look, "Hard to say."], "Second."],
    ["the instructions echoed", [look, "I must write VERDICT: YES/NO"], "Second."],
    ["a signal in a rejected answer", ["VERDICT: YES", "VERDICT: YES"], "Second."],
  ])("is routed on %s", async (_, script, second) => {
    const graph = new StateGraph(State)
      .addNode("a", analyst(script, { onFailure: "continue" }).node)
      .addNode("b", analyst([look, "Second."], { reportKey: "second" }).node)
      .addEdge(START, "a")
      .addConditionalEdges("a", stopOnSignal("b"), ["b", END]);
    expect((await graph.compile().invoke(input)).second).toBe(second);
  });

  it("is not stopped by the signal of an earlier run", async () => {
    const graph = new StateGraph(State)
      .addNode("a", analyst([look, "VERDICT: YES", "A guess.", "A guess."], { onFailure: "continue" }).node)
      .addNode("b", () => ({ second: "reached" }))
      .addEdge(START, "a")
      .addConditionalEdges("a", stopOnSignal("b"))
      .compile({ checkpointer: new MemorySaver() });
    expect((await graph.invoke(input, thread())).second).toBeUndefined();
    expect((await graph.invoke(input, thread())).second).toBe("reached");
  });

  function sideBySide(router) {
    const policy = definePolicy({ version: 1, finish, rules: { once: { tools: "look", limit: 1 } } });
    return new StateGraph(State)
      .addNode("a", analyst([look, "Unsure."], { policy }).node)
      .addNode("b", analyst([look, "VERDICT: YES"], { policy, reportKey: "second" }).node)
      .addNode("join", () => ({}))
      .addNode("more", () => ({ question: "went on" }))
      .addNode("publish", () => ({ question: "published" }))
      .addEdge(START, "a")
      .addEdge(START, "b")
      .addEdge(["a", "b"], "join")
      .addConditionalEdges("join", router)
      .compile({ checkpointer: new MemorySaver() })
      .invoke(input, thread());
  }

  it("works side by side, each node under its own limit", async () => {
    const result = await sideBySide(stopOnSignal("more", { from: ["a", "b"], to: "publish" }));
    expect(result).toMatchObject({ first: "Unsure.", second: "VERDICT: YES", question: "published" });
  });

  it("says when the router follows no report node", async () => {
    await expect(sideBySide(stopOnSignal("more"))).rejects.toThrow("no finished report node named join");
  });
});
