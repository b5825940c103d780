import { MockMemory } from "@mastra/core/memory";
import { guardAgent, readOutcome, TurnFailedError } from "toolrail/mastra";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../../../examples/ai-sdk/scripted-model.ts";
import {
  agentWith,
  finished,
  look,
  pay,
  plainAgent,
  policyOf,
  resultsIn,
  shop,
  thread,
} from "../../../test/support/mastra-agent.ts";
import { providerServer } from "../../../test/support/provider-server.ts";

const SIGNED = { finish: { signal: { marker: "VERDICT", values: ["YES", "NO"] }, retries: 1 } };
const deltasOf = (chunks) => chunks.flatMap(({ type, payload }) => (type === "text-delta" ? payload.text : []));

describe.each(["generate", "stream"])("%s", (entry) => {
  it("shows and keeps nothing of a rejected answer, and counts its tokens", async () => {
    const { agent } = agentWith(SIGNED, ["Perhaps.", "VERDICT: YES"]);
    const { result, chunks } = await finished(agent[entry]("Well?"));
    expect([await result.text, readOutcome(result).signal, (await result.totalUsage).inputTokens]).toEqual([
      "VERDICT: YES",
      "YES",
      20,
    ]);
    expect(JSON.stringify([chunks, (await result.response).messages])).not.toContain("Perhaps");
  });

  it("fails the turn, with no retry by Mastra and none by a fallback model", async () => {
    const [first, second] = [scriptedModel(() => "Perhaps."), scriptedModel(() => "VERDICT: YES")];
    const { agent } = agentWith(SIGNED, [], { model: [first, second].map((model) => ({ model, maxRetries: 2 })) });
    await expect(finished(agent[entry]("Well?"))).rejects.toThrow(TurnFailedError);
    expect([first.requests.length, second.requests.length]).toEqual([2, 0]);
  });

  it("gives a terminal tool's output as the text, and asks the model no more", async () => {
    const { agent, model } = agentWith({ finish: { terminal: "pay" } }, [[pay]]);
    const { result } = await finished(agent[entry]("Pay."));
    expect([await result.text, readOutcome(result).report, model.requests.length]).toEqual(["pay done", "pay done", 1]);
  });

  it("guards a model that is given by name", async () => {
    const replies = [
      { tool: "pay", args: { id: "a" }, cut: true },
      { text: "How", stop: "content_filter" },
      { text: "Done." },
    ];
    const { url, rejections } = await providerServer(replies, { like: "mistral" });
    const model = { id: "local/small", url, apiKey: "test" };
    const { agent, ran } = agentWith({ finish: { maxSteps: 1 } }, [], { model, options: { holdAnswers: true } });
    const { result } = await finished(agent[entry]("Pay."));
    expect([ran, rejections, await result.text, (await result.totalUsage).inputTokens]).toEqual([[], [], "Done.", 3]);
  });
});

it("streams text as it comes where the policy has nothing to say of it", async () => {
  let controller: ReadableStreamDefaultController;
  const stream = new ReadableStream({
    start(opened) {
      controller = opened;
    },
  });
  controller.enqueue({ type: "text-start", id: "t" });
  controller.enqueue({ type: "text-delta", id: "t", delta: "Hello" });
  const model = Object.assign(scriptedModel([]), { doStream: async () => ({ stream }) });
  const result = await agentWith({ finish: { maxSteps: 3 } }, [], { model }).agent.stream("Hi.");
  expect((await result.textStream.getReader().read()).value).toBe("Hello");
  controller.close();
});

it("retries a cut-off answer in generate, where nobody has seen it", async () => {
  const script = [{ text: "It is", finish: "length" }, "Fine."];
  expect((await agentWith({}, script).agent.generate("Hi.")).text).toBe("Fine.");
  await expect(finished(agentWith({}, script).agent.stream("Hi."))).rejects.toMatchObject({
    reasons: ["finish.truncated"],
  });
});

it("judges a structured output by its JSON", async () => {
  const { agent } = agentWith({ finish: { check: "text.contains('2')" } }, ['{"n":1}', '{"n":2}']);
  const result = await agent.generate("Count.", { structuredOutput: { schema: z.object({ n: z.number() }) } });
  expect(result.object).toEqual({ n: 2 });
});

it("starts no turn and runs no call where Mastra runs the agent again to structure its answer", async () => {
  const policy = { ...SIGNED, rules: { once: { tools: "pay", limit: { max: 1, scope: "turn" } } } };
  // Mastra passes that model's call on to the first run as well, which refuses it and answers again.
  const script = [[pay], "VERDICT: YES", "VERDICT: YES"];
  const { agent, ran } = agentWith(policy, script, { memory: new MockMemory() });
  const model = scriptedModel([[pay], '{"n":1}']);
  const structuredOutput = { schema: z.object({ n: z.number() }), model, useAgent: true };
  const result = await agent.generate("Pay.", { ...thread(), structuredOutput });
  expect([ran, result.object, readOutcome(result).signal]).toEqual([["pay a"], { n: 1 }, "YES"]);
  expect(resultsIn(model).at(-1)).toContain("the turn has ended");
});

it("calls no answer final that a processor has stopped", async () => {
  const outputProcessors = [{ id: "stop", processOutputResult: ({ abort }) => abort("No.") }];
  expect(readOutcome(await agentWith({}, ["Fine."], { outputProcessors }).agent.generate("Hi."))).toEqual({
    status: "unfinished",
  });
});

it("keeps a rule's CEL out of a stream, unless asked", async () => {
  const rules = { small: { tools: "pay", allow: "args.id == 'x4321'" } };
  for (const streamExpressions of [false, true]) {
    const { agent, model } = agentWith({ rules }, [[pay], "Done."], { options: { streamExpressions } });
    const { chunks } = await finished(agent.stream("Pay."));
    const { message } = chunks.find(({ type }) => type === "tool-error").payload.error;
    expect([message.includes("4321"), resultsIn(model), deltasOf(chunks)]).toEqual([
      streamExpressions,
      [message],
      ["Done."],
    ]);
  }
});

it("sends what the bare agent would under an empty policy, and refuses nothing in warn mode", async () => {
  const rules = { never: { tools: "*", allow: "false" } };
  const sent = [];
  for (const guard of [undefined, [{}], [{ rules }, { mode: "warn" }]]) {
    const { tools, ran } = shop();
    const { agent, model } = plainAgent("a", [[look], [pay], "Done."], { tools });
    await (guard ? guardAgent(policyOf(guard[0]), agent, guard[1]) : agent).generate("Pay.");
    const requests = model.requests.map(({ prompt, tools, toolChoice }) => [
      prompt.slice(1).map(({ role }) => role),
      tools,
      toolChoice,
    ]);
    sent.push([ran, requests]);
  }
  expect(sent).toEqual([sent[0], sent[0], sent[0]]);
});
