import { AIMessage } from "@langchain/core/messages";
import { toolStrategy } from "langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { graphLoop } from "../../../test/support/graph-loop.ts";
import { agentWith, LOOK_FIRST, PAY_ONCE, policyOf, say, thread } from "../../../test/support/langchain-agent.ts";

const id = "chatcmpl-7";
const calling = (name, args) => new AIMessage({ id, content: "", tool_calls: [{ name, args, id: `call-${name}` }] });
const script = () => [
  calling("look", { id: "a" }),
  calling("pay", { id: "a" }),
  new AIMessage({ id, content: "Paid." }),
];
const types = ({ messages }) => messages.map(({ type }) => type).join(" ");

describe("a server that repeats a response id", () => {
  it("loses no step of createAgent", async () => {
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, script());
    const result = await agent.invoke(say(), thread());
    expect(ran).toEqual(["look a", "pay a"]);
    expect(types(result)).toBe("human ai tool ai tool ai");
    expect(result.messages[1].id).toBe(id);
    expect(result.messages.at(-1).text).toBe("Paid.");
  });

  it("loses no step of a graph", async () => {
    const { graph, ran } = graphLoop(policyOf({ rules: LOOK_FIRST }), script());
    expect(types(await graph.invoke(say(), thread()))).toBe("human ai tool ai tool ai");
    expect(ran).toEqual(["look a", "pay a"]);
  });

  it.each([
    ["createAgent", (replies) => agentWith({ rules: PAY_ONCE }, replies)],
    ["a graph", (replies) => graphLoop(policyOf({ rules: PAY_ONCE }), replies)],
  ])("gets no second payment through %s", async (_name, build) => {
    const { agent, graph, ran } = build([calling("pay", { id: "a" }), calling("pay", { id: "a" }), "Paid once."]);
    const { messages } = await (graph ?? agent).invoke(say(), thread());
    expect(ran).toEqual(["pay a"]);
    expect(messages.filter(({ type }) => type === "tool").map(({ status }) => status)).toEqual(["success", "error"]);
  });

  it("overwrites no call with a structured answer", async () => {
    const responseFormat = toolStrategy(z.object({ paid: z.boolean() }));
    const answer = ({ toolNames }) => calling(toolNames.at(-1), { paid: false });
    const { agent } = agentWith({ rules: LOOK_FIRST }, [calling("look", { id: "a" }), answer], { responseFormat });
    const result = await agent.invoke(say(), thread());
    expect(result.structuredResponse).toEqual({ paid: false });
    expect(result.messages[1].tool_calls).toMatchObject([{ name: "look" }]);
  });

  it("streams a held answer once", async () => {
    const { agent } = agentWith({ rules: LOOK_FIRST }, script(), { options: { holdAnswers: true } });
    let text = "";
    for await (const [chunk] of await agent.stream(say(), { ...thread(), streamMode: "messages" })) {
      if (chunk.type === "ai") text += chunk.text;
    }
    expect(text).toBe("Paid.");
  });
});
