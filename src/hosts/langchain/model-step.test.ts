import { createAgent } from "langchain";
import { readThoughts, thinkTool } from "toolrail/langchain";
import { describe, expect, it } from "vitest";
import { ScriptedModel } from "../../../examples/shared/scripted-model.ts";
import { agentWith, call, results, say, statuses, thread } from "../../../test/support/langchain-agent.ts";

describe("thinking", () => {
  const rules = { careful: { tools: "pay", think: true } };
  const think = (thought) => call("think", { thought });

  it("is supplied by the policy, and each thought is read with the calls it led to", async () => {
    const script = [
      call("pay"),
      think("One."),
      [call("pay", { id: "a" }), call("look")],
      "Done.",
      think("Two."),
      "Done.",
    ];
    const { agent, ran } = agentWith({ rules }, script);
    await agent.invoke(say(), thread());
    const thoughts = readThoughts(await agent.invoke(say(), thread()));
    expect(ran).toEqual(["pay a", "look"]);
    expect(thoughts).toMatchObject([
      { text: "One.", calls: [{ tool: "pay", args: { id: "a" } }, { tool: "look" }] },
      { text: "Two.", calls: [] },
    ]);
    expect(readThoughts(await agent.getState(thread()))).toEqual(thoughts);
  });

  it("can be read with no checkpointer", async () => {
    const { agent } = agentWith({ rules }, [think("One."), "Done."], { checkpointer: undefined });
    expect(readThoughts(await agent.invoke(say()))).toMatchObject([{ text: "One." }]);
  });

  it("works with no policy", async () => {
    const model = new ScriptedModel([call("ponder", { why: "Because." }), "Done."]);
    const agent = createAgent({ model, tools: [thinkTool({ tool: "ponder", sections: ["why"], echo: true })] });
    expect(results(await agent.invoke(say()))[0].text).toBe("Because.");
  });
});

describe("priority", () => {
  it("goes into the descriptions, and the tools still run", async () => {
    const priority = [
      { tool: "look", use: "for any question" },
      { tool: "pay", use: "as a last resort" },
    ];
    const { agent, model, ran } = agentWith({ priority }, [call("pay"), "Done."]);
    await agent.invoke(say(), thread());
    expect(model.requests[0].tools[1].description).toMatch(/^The pay tool\..*last resort.*look/s);
    expect(model.requests[0].tools[1].parameters.properties).toHaveProperty("id");
    expect(ran).toEqual(["pay"]);
  });

  it("forces the first tool on each turn's first step only, and holds when that is ignored", async () => {
    const script = [call("look"), "Done.", call("pay"), call("look"), "Done."];
    const { agent, model, ran } = agentWith({ rules: { first: { tools: "look", first: "turn" } } }, script);
    await agent.invoke(say(), thread());
    await agent.invoke(say(), thread());
    expect(model.requests.map((request) => request.toolChoice)).toEqual(["look", undefined, "look", "look", undefined]);
    expect(ran).toEqual(["look", "look"]);
  });

  it("hides a tool by the run's context", async () => {
    const { agent, model } = agentWith(
      { rules: { known: { tools: "pay", allow: "context.verified" } } },
      () => "Done.",
    );
    for (const context of [{ verified: true }, { verified: false }, undefined])
      await agent.invoke(say(), thread("t", { context }));
    expect(model.requests.map((request) => request.toolNames.join())).toEqual(["look,pay", "look", "look"]);
  });
});

describe("select", () => {
  const select = {
    groups: { reading: { about: "Questions", tools: "look" }, paying: { about: "Payments", tools: "pay" } },
  };

  it("asks the application's function once a turn", async () => {
    const asked = [];
    const selector = ({ message }) => asked.push(message) && [message];
    const { agent, model } = agentWith({ select }, [call("pay"), "Done.", call("pay"), "Done."], {
      options: { selector },
    });
    await agent.invoke(say("reading"), thread());
    expect(statuses(await agent.invoke(say("paying"), thread()))).toEqual(["error", "success"]);
    expect(asked).toEqual(["reading", "paying"]);
    expect(model.requests.map((request) => request.toolNames.join())).toEqual(["look", "look", "pay", "pay"]);
  });

  it("asks the agent's model by default, and keeps its reply out of the stream", async () => {
    const { agent, model } = agentWith({ select }, ['["paying"]', "Done."]);
    const pieces = [];
    for await (const [message] of await agent.stream(say("My bill"), thread("t", { streamMode: "messages" })))
      pieces.push(message.text);
    expect(model.requests[0].messages.at(-1).text).toMatch(/(?=.*Payments)(?=.*My bill)/s);
    expect([model.requests[1].toolNames, pieces.join("")]).toEqual([["pay"], "Done."]);
  });

  it.each([
    ['["look"]', ["look"]],
    ["I can't tell.", ["look", "pay"]],
    [new Error("Down."), ["look", "pay"]],
  ])("asks a model of its own for the top tools: %s", async (reply, offered) => {
    const selector = new ScriptedModel([reply]);
    const { agent, model } = agentWith({ select: { max: 1 } }, ["Done."], { options: { selector } });
    await agent.invoke(say(), thread());
    expect(selector.requests[0].messages.at(-1).text).toContain("The pay tool.");
    expect(model.requests[0].toolNames).toEqual(offered);
  });
});
