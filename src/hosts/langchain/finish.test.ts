import { AIMessage } from "@langchain/core/messages";
import { createMiddleware, providerStrategy, toolStrategy } from "langchain";
import { readOutcome } from "toolrail/langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { agentWith, call, say, texts, thread } from "../../../test/support/langchain-agent.ts";

const REQUIRES_LOOK = { finish: { requires: ["look"] } };
const SIGNAL = { finish: { signal: { marker: "VERDICT:", values: ["YES", "NO"] }, retries: 1 } };

async function streamed(agent) {
  const pieces = [];
  for await (const [message] of await agent.stream(say(), thread("t", { streamMode: "messages" }))) {
    if (message.type === "ai" && message.text) pieces.push(message.text);
  }
  return pieces;
}

describe("an answer", () => {
  it("is sent back until the tools are done, and the rejected one is not kept", async () => {
    const { agent, model } = agentWith(REQUIRES_LOOK, ["A guess.", call("look"), "The facts."]);
    const result = await agent.invoke(say(), thread());
    expect(texts(model.requests[1]).slice(-2)).toEqual([
      "(no answer)",
      expect.stringMatching(/Call look now\. Reply with only the tool call\.$/),
    ]);
    expect(texts(result)).toEqual(["Hello", "", "look done", "The facts."]);
    expect(readOutcome(result)).toMatchObject({ status: "final", report: "The facts.", capped: false });
    expect(readOutcome(await agent.getState(thread()))).toEqual(readOutcome(result));
  });

  it("is not shown to the model again where a server ignored the forced tool", async () => {
    const policy = { rules: { lead: { tools: "look", first: "turn" } } };
    const { agent, model } = agentWith(policy, ["A guess.", call("look"), "The facts."]);
    await agent.invoke(say(), thread());
    expect(texts(model.requests[1]).slice(-3)).toEqual([
      "Hello",
      "(no answer)",
      "Your answer was not accepted. look must be called first. Call look now. Reply with only the tool call.",
    ]);
  });

  it("carries its signal, and is shown to the model when only its text is at fault", async () => {
    const { agent, model } = agentWith(SIGNAL, ["VERDICT: YES/NO", "VERDICT: **no**"]);
    expect(readOutcome(await agent.invoke(say(), thread())).signal).toBe("NO");
    expect(texts(model.requests[1]).slice(-2)).toEqual([
      "VERDICT: YES/NO",
      expect.stringMatching(/answer again, from what you already have\.$/),
    ]);
  });

  it("is not shown to the model again if it holds a call written as text", async () => {
    const { agent, model } = agentWith(SIGNAL, ['look({"id": "a"})', "VERDICT: NO"]);
    await agent.invoke(say(), thread());
    expect(texts(model.requests[1]).slice(-2)).toEqual([
      "(no answer)",
      expect.stringMatching(/as text.*only the tool call\.$/),
    ]);
  });

  it("is empty if it only copies what stood in for a rejected one", async () => {
    const { agent } = agentWith({}, ['look({"id": "a"})', "(no answer)", "The facts."]);
    expect(readOutcome(await agent.invoke(say(), thread())).report).toBe("The facts.");
  });

  it("is sent back for the call that it lacks, where it was also cut off", async () => {
    const { agent, model } = agentWith(REQUIRES_LOOK, [
      { text: "I guess", stop: "length" },
      call("look"),
      "The facts.",
    ]);
    await agent.invoke(say(), thread());
    expect(texts(model.requests[1]).at(-1)).toMatch(/^Your answer was not accepted. look must .*only the tool call\.$/);
  });

  it.each([
    ["cut off", { text: "The total is 5", stop: "length" }],
    ["empty", ""],
    [
      "only reasoning",
      new AIMessage({
        content: [
          { type: "reasoning", reasoning: "Hm." },
          { type: "text", text: "Hm.", thought: true },
        ],
      }),
    ],
    ["next to a call that did not parse", { text: "Paying.", malformed: true }],
  ])("is rejected under any policy when %s", async (_name, bad) => {
    const { agent, model } = agentWith({}, [bad, "Fine."]);
    expect(texts(await agent.invoke(say(), thread()))).toEqual(["Hello", "Fine."]);
    const sentBack = model.requests[1].messages.filter((message) => message.type === "ai");
    expect(sentBack.filter((message) => !message.text || message.invalid_tool_calls.length)).toEqual([]);
  });
});

describe("a turn that fails", () => {
  const observer = createMiddleware({ name: "observer", wrapModelCall: (request, handler) => handler(request) });

  it.each([[[]], [[observer]]])("has reasons and no report, and keeps no rejected text", async (before) => {
    const { agent } = agentWith(SIGNAL, ["A guess.", "A guess.", "A guess.", "VERDICT: YES"], { before });
    const result = await agent.invoke(say(), thread());
    const outcome = readOutcome(result);
    expect(outcome).toMatchObject({ status: "failed", reasons: ["finish.signal"] });
    expect(outcome).not.toHaveProperty("report");
    expect(texts(result)).toEqual(["Hello", outcome.message]);
    expect(readOutcome(await agent.invoke(say(), thread())).signal).toBe("YES");
  });

  it("ends a model that never stops calling", async () => {
    const { agent, ran, model } = agentWith({ finish: { maxSteps: 2, retries: 1 } }, () => call("look"));
    const result = await agent.invoke(say(), thread());
    expect([ran.length, model.requests[2].toolChoice]).toEqual([2, "none"]);
    expect(readOutcome(result)).toMatchObject({ status: "failed", reasons: ["finish.capped"] });
  });

  it("is not given the last turn's report when other middleware ends it first", async () => {
    const hook = ({ messages }) => (messages.length > 1 ? { jumpTo: "end" } : undefined);
    const { agent } = agentWith({}, ["Done."], {
      before: [createMiddleware({ name: "stop", beforeAgent: { canJumpTo: ["end"], hook } })],
    });
    await agent.invoke(say(), thread());
    expect(readOutcome(await agent.invoke(say(), thread()))).toEqual({ status: "unfinished" });
  });
});

describe("streaming", () => {
  it("shows only the accepted answer, whole", async () => {
    expect(await streamed(agentWith(SIGNAL, ["A guess.", "So, VERDICT: YES"]).agent)).toEqual(["So, VERDICT: YES"]);
  });

  it("shows no rejected text of a failed turn", async () => {
    const pieces = await streamed(agentWith(SIGNAL, () => "A guess.").agent);
    expect(pieces).toEqual([expect.not.stringContaining("guess")]);
  });

  it("is held while a call is owed, and live after it", async () => {
    const rules = { check: { tools: "pay", followedBy: "look" } };
    const { agent } = agentWith({ rules }, [call("pay"), "Too soon.", call("look"), "All done."]);
    expect(await streamed(agent)).toEqual(["All", " done."]);
  });

  it.each([
    ["a live answer", {}, "All done."],
    ["a held answer", { finish: { retries: 0 } }, "All done."],
    ["a failure", SIGNAL, expect.not.stringContaining("All done.")],
  ])("gives streamEvents v3 %s once", async (_name, policy, text) => {
    const stream = await agentWith(policy, () => "All done.").agent.streamEvents(say(), thread("t", { version: "v3" }));
    const seen = [];
    for await (const message of stream.messages) seen.push(await message.text);
    expect(seen).toEqual([text]);
  });

  it("follows holdAnswers", async () => {
    expect(await streamed(agentWith({}, ["All done."], { options: { holdAnswers: true } }).agent)).toEqual([
      "All done.",
    ]);
    expect(await streamed(agentWith(SIGNAL, ["VERDICT: YES"], { options: { holdAnswers: false } }).agent)).toEqual([
      "VERDICT:",
      " YES",
    ]);
  });
});

it("ends the turn at a terminal tool without asking the model again", async () => {
  const { agent, ran } = agentWith({ finish: { requires: ["look"], terminal: "pay" } }, [
    call("pay"),
    call("look"),
    call("pay"),
  ]);
  const result = await agent.invoke(say(), thread());
  expect(ran).toEqual(["look", "pay"]);
  expect(readOutcome(result)).toMatchObject({ status: "final", tool: "pay" });
});

describe("responseFormat", () => {
  const schema = z.object({ total: z.number() });
  const extract =
    (total) =>
    ({ toolNames }) =>
      call(toolNames.at(-1), { total });
  const json = (total) => JSON.stringify({ total });

  it.each([
    ["a tool", toolStrategy(schema), extract],
    ["the provider", providerStrategy(schema), json],
  ])("through %s is judged as its JSON", async (_name, responseFormat, reply) => {
    const policy = { finish: { requires: ["look"], check: "text.contains('3')" } };
    const { agent } = agentWith(policy, [reply(1), call("look"), reply(2), reply(3)], { responseFormat });
    const result = await agent.invoke(say(), thread());
    expect(result.structuredResponse).toEqual({ total: 3 });
    expect(readOutcome(result)).toMatchObject({ status: "final", report: json(3) });
    expect(JSON.stringify(texts(result))).not.toMatch(/[12]/);
  });

  it("is absent from a turn that fails", async () => {
    const { agent } = agentWith(REQUIRES_LOOK, extract(1), { responseFormat: toolStrategy(schema) });
    const result = await agent.invoke(say(), thread());
    expect([result.structuredResponse, readOutcome(result).status]).toEqual([undefined, "failed"]);
  });

  it("still has LangChain retry a response that does not fit the schema", async () => {
    const { agent } = agentWith({}, [extract("x"), extract(1)], { responseFormat: toolStrategy(schema) });
    expect((await agent.invoke(say(), thread())).structuredResponse).toEqual({ total: 1 });
  });
});

describe("returnDirect", () => {
  const tools = { pay: { returnDirect: true } };

  it("ends the run with the tool's output, but never with a refusal", async () => {
    const rules = { first: { tools: "pay", after: "look" } };
    const { agent, ran } = agentWith({ rules }, [call("pay"), call("look"), call("pay")], { tools });
    const result = await agent.invoke(say(), thread());
    expect([ran, texts(result).at(-1)]).toEqual([["look", "pay"], "pay done"]);
    expect(readOutcome(result)).toMatchObject({ status: "final", report: "pay done" });
  });

  it("goes back to the model while a tool is owed", async () => {
    const { agent } = agentWith(REQUIRES_LOOK, [call("pay"), call("look"), "Done."], { tools });
    expect(readOutcome(await agent.invoke(say(), thread())).report).toBe("Done.");
  });

  it("is judged after a slower sibling has finished", async () => {
    const look = { run: () => new Promise((resolve) => setTimeout(resolve, 30, "Seen.")) };
    const { agent } = agentWith(REQUIRES_LOOK, [[call("look"), call("pay")]], { tools: { ...tools, look } });
    expect(readOutcome(await agent.invoke(say(), thread())).report).toBe("pay done");
  });
});
