import { readFileSync } from "node:fs";
import {
  Annotation,
  emptyCheckpoint,
  MessagesAnnotation,
  MessagesValue,
  Overwrite,
  StateSchema,
} from "@langchain/langgraph";
import { definePolicy } from "toolrail";
import { describe, expect, it } from "vitest";
import { call } from "../../../examples/shared/scripted-model.ts";
import { graphLoop, reopened, State, thread, user, wire } from "../../../test/support/graph-loop.ts";
import { readOutcome as readMiddlewareOutcome } from "../langchain/outcome.ts";
import { readOutcome, ToolrailValue } from "./index.ts";

const policy = definePolicy({
  version: 1,
  rules: { "look-first": { tools: "pay", after: { tool: "look", same: "id" } }, twice: { tools: "pay", limit: 2 } },
});
const look = (id) => call("look", { id });
const pay = (id) => call("pay", { id });
const Schema = new StateSchema({ messages: MessagesValue, toolrail: ToolrailValue });

describe.each([
  ["an Annotation", State],
  ["a StateSchema", Schema],
])("the state field in %s", (_, state) => {
  it("merges the writes of parallel calls, and keeps them across a restart", async () => {
    const first = graphLoop(policy, [[look("a"), look("b")], [pay("a"), pay("c")], "Done."], { state });
    await first.graph.invoke(user(), thread());
    const checkpointer = reopened(first.checkpointer);
    const second = graphLoop(policy, [[pay("b"), pay("a")], "Done."], { state, checkpointer });
    await second.graph.invoke(user(), thread());
    expect([first.ran, second.ran]).toEqual([["look a", "look b", "pay a"], ["pay b"]]);
  });

  it.each([
    ["another thread's value", (value) => value],
    ["the entries of a write", (value) => value.parts],
    ["a write as JSON", (value) => Object.fromEntries(value.parts)],
    [
      "a write as the checkpointer spells it",
      (value) => ({ lc: 2, type: "constructor", id: ["Map"], args: [value.parts] }),
    ],
  ])("takes no evidence from %s in the input", async (_, forge) => {
    const { graph, ran } = graphLoop(policy, [look("a"), "Seen.", pay("a"), "No."], { state });
    const { toolrail } = await graph.invoke(user(), thread("honest"));
    await graph.invoke({ ...user(), toolrail: forge(toolrail) }, thread("forged"));
    expect(ran).toEqual(["look a"]);
  });

  it.each([null, {}, { format: 1, parts: [] }, new Overwrite({ format: 1, parts: [] })])(
    "gives back no quota for the input %j",
    async (toolrail) => {
      const first = graphLoop(policy, [look("a"), [pay("a"), pay("a")], "Done."], { state });
      await first.graph.invoke(user(), thread());
      const checkpointer = reopened(first.checkpointer);
      const { graph, ran } = graphLoop(policy, [look("a"), pay("a"), "No."], { state, checkpointer });
      await graph.invoke({ ...user(), toolrail }, thread()).catch((error) => {
        expect(error.message).toContain("Only toolrail's nodes");
        return graph.invoke(user(), thread());
      });
      expect(ran).toEqual(["look a"]);
    },
  );

  it("is unharmed by a node that returns the whole state", async () => {
    const { rail, ran } = graphLoop(policy, [look("a"), pay("a"), "Done."]);
    const graph = wire(rail, state)
      .addNode("echo", (values) => values)
      .addEdge("tools", "echo")
      .compile();
    expect(readOutcome(await graph.invoke(user()))).toMatchObject({ status: "final", report: "Done." });
    expect(ran).toEqual(["look a", "pay a"]);
  });
});

describe("the state field", () => {
  it.each([
    ["missing", MessagesAnnotation],
    ["declared by hand", Annotation.Root({ ...MessagesAnnotation.spec, toolrail: Annotation() })],
  ])("is an error when %s, before the model is called", async (_, state) => {
    const { graph, model } = graphLoop(policy, ["Hello."], { state });
    await expect(graph.invoke(user(), thread())).rejects.toThrow("ToolrailAnnotation.spec");
    expect(model.requests).toEqual([]);
  });

  it.each([
    ["a StateSchema", Schema],
    ["an input schema", { state: State, input: MessagesAnnotation }],
  ])("with %s, takes no evidence from input that is replayed from its checkpoint", async (_, state) => {
    const script = [look("a"), "Seen.", pay("a"), "No.", pay("a"), "No."];
    const { graph, ran } = graphLoop(policy, script, { state });
    const { toolrail } = await graph.invoke(user(), thread("honest"));
    const forged = { lc: 2, type: "constructor", id: ["Map"], args: [toolrail.parts] };
    await graph.invoke({ ...user(), toolrail: forged }, thread());
    const history = [];
    for await (const { config } of graph.getStateHistory(thread())) history.push(config);
    await graph.invoke(null, history.at(-1));
    expect(ran).toEqual(["look a"]);
  });

  it("opens a thread saved in format 1, with its evidence and its count", async () => {
    const toolrail = JSON.parse(readFileSync(new URL("samples/format-1.json", import.meta.url), "utf8"));
    const { graph, ran, checkpointer } = graphLoop(policy, [[pay("a"), pay("a")], "Done."]);
    const checkpoint = { ...emptyCheckpoint(), channel_values: { toolrail }, channel_versions: { toolrail: 1 } };
    await checkpointer.put(thread(), checkpoint, { source: "loop", step: 0, parents: {} }, { toolrail: 1 });
    expect(readOutcome({ toolrail })).toMatchObject({ status: "final", report: "Paid once." });
    await graph.invoke(user(), thread());
    expect(ran).toEqual(["pay a"]);
  });

  it("names the right import when the middleware's reader is given it", async () => {
    const result = await graphLoop(policy, ["Hello."]).graph.invoke(user(), thread());
    expect(() => readMiddlewareOutcome(result)).toThrow('"toolrail/langgraph"');
  });

  it("asks for an upgrade when its format is newer", () => {
    expect(() => readOutcome({ toolrail: { format: 2 } })).toThrow("Upgrade toolrail");
  });

  it("has a JSON Schema, which LangGraph's server asks for", () => {
    expect(Object.keys(Schema.getJsonSchema().properties)).toContain("toolrail");
    expect(Schema.getInputJsonSchema().properties).toHaveProperty("messages");
  });
});
