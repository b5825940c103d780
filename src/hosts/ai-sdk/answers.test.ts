import { isStepCount, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { definePolicy } from "toolrail";
import { guardConversation, TurnFailedError } from "toolrail/ai-sdk";
import { expect, it } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../../../examples/ai-sdk/scripted-model.ts";

const SIGNED = definePolicy({
  version: 1,
  finish: { signal: { marker: "VERDICT:", values: ["YES", "NO"] }, retries: 1 },
});
const OPEN = definePolicy({ version: 1 });
const tools = {
  news: tool({ inputSchema: z.object({}), execute: () => "calm" }),
  file: tool({ inputSchema: z.object({}), execute: () => "filed" }),
};
const settings = (model) => ({ model, tools, prompt: "Well?", stopWhen: isStepCount(9), onError: () => {} });

async function partsOf(result) {
  const parts = [];
  for await (const part of result.fullStream) parts.push(part);
  return parts;
}

it("neither streams nor keeps a rejected answer, and counts its tokens", async () => {
  const chat = guardConversation(SIGNED);
  const result = chat.streamText(settings(scriptedModel(["Perhaps so.", "VERDICT: YES"])));
  expect(JSON.stringify([await partsOf(result), await result.responseMessages])).not.toContain("Perhaps");
  expect((await result.totalUsage).outputTokens).toBe(10);
  expect(chat.outcome).toMatchObject({ status: "final", report: "VERDICT: YES", signal: "YES" });
});

it("fails a turn with a typed error and no text", async () => {
  const chat = guardConversation(SIGNED);
  const failure = await chat.generateText(settings(scriptedModel(["Perhaps.", "Perhaps."]))).catch((error) => error);
  expect(failure).toBeInstanceOf(TurnFailedError);
  expect([failure.reasons, chat.outcome.status]).toEqual([["finish.signal"], "failed"]);

  const result = chat.streamText(settings(scriptedModel(["Perhaps.", "Perhaps."])));
  const parts = await partsOf(result);
  expect(parts.filter(({ type }) => type === "error").map(({ error }) => error.constructor)).toEqual([TurnFailedError]);
  expect([await result.text, await result.finishReason, chat.outcome.status]).toEqual(["", "error", "failed"]);
});

const CAPPED = definePolicy({ version: 1, finish: { maxSteps: 3, maxRefusals: 2 } });

it.each([OPEN, CAPPED])("streams text as it comes where the policy has nothing to say of it (%#)", async (policy) => {
  let controller: ReadableStreamDefaultController;
  const stream = new ReadableStream({
    start: (opened) => {
      controller = opened;
    },
  });
  controller.enqueue({ type: "text-start", id: "t" });
  controller.enqueue({ type: "text-delta", id: "t", delta: "Hello" });
  const result = guardConversation(policy).streamText(settings(new MockLanguageModelV4({ doStream: { stream } })));
  expect((await result.textStream.getReader().read()).value).toBe("Hello");
  controller.close();
});

it("fails a streamed answer that is cut off, unless answers are held", async () => {
  const script = [{ text: "It is", finish: "length" }, "Fine."];
  const live = guardConversation(OPEN);
  await partsOf(live.streamText(settings(scriptedModel(script))));
  expect(live.outcome).toMatchObject({ status: "failed", reasons: ["finish.truncated"] });
  expect(await guardConversation(OPEN, { holdAnswers: true }).streamText(settings(scriptedModel(script))).text).toBe(
    "Fine.",
  );
});

it("gives no text from a response that ends in an error", async () => {
  const script = [{ text: "Perhaps.", finish: "error" }];
  const chat = guardConversation(SIGNED);
  expect(await chat.streamText(settings(scriptedModel(script))).text).toBe("");
  expect((await chat.generateText(settings(scriptedModel(script)))).text).toBe("");
  expect(chat.outcome.status).toBe("unfinished");
});

it("stops at a terminal tool, and says when stopWhen came first", async () => {
  const chat = guardConversation(definePolicy({ version: 1, finish: { terminal: "file" } }));
  await chat.generateText(settings(scriptedModel([[{ tool: "file" }]])));
  expect(chat.outcome).toMatchObject({ status: "final", tool: "file", report: "filed" });
  await chat.generateText({ ...settings(scriptedModel([[{ tool: "news" }]])), stopWhen: undefined });
  expect(chat.outcome.status).toBe("unfinished");
});

it("asks the agent's model to select, once a turn", async () => {
  const model = scriptedModel(["news", [{ tool: "news" }], "Calm."]);
  await guardConversation(definePolicy({ version: 1, select: { max: 1 } })).generateText(settings(model));
  expect(model.requests.map((request) => request.tools?.map(({ name }) => name))).toEqual([
    undefined,
    ["news"],
    ["news"],
  ]);
});
