import { createAgentUIStreamResponse, isStepCount, ToolLoopAgent, tool, toUIMessageStream } from "ai";
import { definePolicy } from "toolrail";
import { guardConversation, showFailedTurns } from "toolrail/ai-sdk";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../../../examples/ai-sdk/scripted-model.ts";

const policy = definePolicy({
  version: 1,
  rules: {
    small: { tools: "pay", allow: "args.amount <= 4321" },
    open: { tools: "pay", after: { tool: "look", where: "prior.result.riskScore < 77" } },
    budget: { tools: "pay", limit: { max: 5, sum: "args.amount * 1.25" } },
  },
  finish: { check: "!text.contains('secretword')", retries: 0 },
});
const CEL = /4321|riskScore|1\.25|text\.contains/;
const tools = {
  look: tool({ inputSchema: z.object({}), execute: () => ({ riskScore: 90 }) }),
  pay: tool({ inputSchema: z.object({ amount: z.number() }), execute: () => "paid" }),
  broken: tool({ inputSchema: z.object({}), execute: () => Promise.reject(new Error("Out of stock.")) }),
};
const script = () =>
  scriptedModel([[{ tool: "look" }, { tool: "broken" }], [{ tool: "pay", args: { amount: 9000 } }], "secretword"]);
const settings = (model = script()) => ({ model, tools, stopWhen: isStepCount(9), onError: () => {} });
const prompt = "Pay.";
const uiMessages = [{ id: "1", role: "user", parts: [{ type: "text", text: prompt }] }];

async function chunksOf(sent: Response | ReadableStream) {
  const chunks = [];
  if (sent instanceof Response) {
    for (const [, data] of (await sent.text()).matchAll(/^data: (\{.*)$/gm)) chunks.push(JSON.parse(data));
  } else for await (const chunk of sent) chunks.push(chunk);
  return chunks.filter(({ type }) => type !== "tool-output-available");
}
const textOf = (chunks, type) =>
  chunks.flatMap((chunk) => (chunk.type === type ? (chunk.errorText ?? chunk.reason) : []));

describe.each(
  Object.entries({
    "a result's response": (chat) => chat.streamText({ ...settings(), prompt }).toUIMessageStreamResponse(),
    "an agent's stream": async (chat) =>
      (await chat.agent(new ToolLoopAgent(settings())).stream({ prompt })).toUIMessageStream(),
    "the standalone helper": (chat) =>
      toUIMessageStream({ stream: chat.streamText({ ...settings(), prompt }).stream, ...showFailedTurns }),
    "the agent helper": (chat) =>
      createAgentUIStreamResponse({ agent: chat.agent(new ToolLoopAgent(settings())), uiMessages, ...showFailedTurns }),
  }),
)("through %s", (_, send) => {
  it("shows the refusal and the failed turn, and no CEL", async () => {
    const chunks = await chunksOf(await send(guardConversation(policy)));
    expect(JSON.stringify(chunks)).not.toMatch(CEL);
    expect(textOf(chunks, "tool-approval-response")).toEqual([
      expect.stringMatching(/^pay was not run.*policy's condition/),
    ]);
    expect(textOf(chunks, "error")).toEqual([expect.stringMatching(/^The model gave no acceptable answer/)]);
    expect(textOf(chunks, "tool-output-error")).toEqual([expect.stringContaining("Out of stock.")]);
  });

  it("quotes the CEL if the app asks", async () => {
    const sent = JSON.stringify(await chunksOf(await send(guardConversation(policy, { streamExpressions: true }))));
    expect(new Set(sent.match(new RegExp(CEL, "g"))).size).toBe(4);
  });
});

it("sends the model the refusal that the browser gets, and the conditions in its instructions", async () => {
  const model = script();
  const chunks = await chunksOf(
    guardConversation(policy)
      .streamText({ ...settings(model), prompt })
      .toUIMessageStream(),
  );
  const [system, ...rest] = model.requests[2].prompt;
  expect(system.content).toContain("args.amount <= 4321");
  expect(rest.at(-1).content.at(-1).output.reason).toBe(textOf(chunks, "tool-approval-response")[0]);
});

it("quotes the CEL in a run that is not streamed", async () => {
  const model = script();
  await guardConversation(policy)
    .agent(new ToolLoopAgent(settings(model)))
    .generate({ prompt })
    .catch(() => {});
  expect(JSON.stringify(model.requests[2].prompt.at(-1))).toContain("args.amount <= 4321");
});

it("masks any other error, and leaves an app's own onError alone", async () => {
  const run = (model) => guardConversation(policy).streamText({ ...settings(model), prompt });
  expect(textOf(await chunksOf(run(scriptedModel([])).toUIMessageStream()), "error")).toEqual(["An error occurred."]);
  expect(textOf(await chunksOf(run(script()).toUIMessageStream({ onError: () => "Sorry." })), "error")).toEqual([
    "Sorry.",
  ]);
});
