import { isStepCount, Output, ToolLoopAgent, tool } from "ai";
import { definePolicy, memoryStore, SetupError } from "toolrail";
import { guardConversation, idempotencyKey } from "toolrail/ai-sdk";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { type Reply, scriptedModel } from "../../../examples/ai-sdk/scripted-model.ts";

const policyOf = (rules, rest = {}) => definePolicy({ version: 1, rules, ...rest });
const LOOK_FIRST = policyOf({ looked: { tools: "pay", after: { tool: "look", same: "to" } } });
const ONCE = policyOf({ once: { tools: "pay", limit: 1 } });
const look = (to = "ann") => ({ tool: "look", args: { to } });
const pay = (to = "ann", id?: string) => ({ tool: "pay", args: { to }, id });
const inputSchema = z.object({ to: z.string().trim().toLowerCase() });

function setUp(script: Reply[], extraTools = {}) {
  const paid: string[] = [];
  const model = scriptedModel(script);
  const tools = {
    look: tool({ inputSchema, execute: () => "found" }),
    pay: tool({ inputSchema, execute: ({ to }) => `paid ${paid.push(to)}` }),
    ...extraTools,
  };
  const results = () =>
    model.requests
      .at(-1)
      .prompt.flatMap(({ role, content }) => (role === "tool" ? content : []))
      .map(({ output }) => output.value ?? output.reason);
  return { paid, model, results, settings: { model, tools, prompt: "Pay Ann.", stopWhen: isStepCount(20) } };
}

const ENTRY_POINTS = {
  generateText: (chat, settings) => chat.generateText(settings),
  streamText: async (chat, settings) => {
    const result = chat.streamText(settings);
    return { text: await result.text, steps: await result.steps };
  },
  "agent.generate": (chat, { prompt, messages, ...settings }) =>
    chat.agent(new ToolLoopAgent(settings)).generate({ prompt, messages }),
  "agent.stream": async (chat, { prompt, messages, ...settings }) => {
    const result = await chat.agent(new ToolLoopAgent(settings)).stream({ prompt, messages });
    return { text: await result.text, steps: await result.steps };
  },
};

describe.each(Object.entries(ENTRY_POINTS))("%s", (_, run) => {
  it("hides a blocked tool, and answers a call to it with the fix, not a generic error", async () => {
    const { paid, model, results, settings } = setUp([[pay()], [look()], [pay()], "Done."]);
    await run(guardConversation(LOOK_FIRST), settings);
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(["look"]);
    expect(results()).toEqual([expect.stringContaining('look({"to":"ann"})'), "found", "paid 1"]);
    expect(paid).toEqual(["ann"]);
  });

  it("goes on when the model ignores a forced tool", async () => {
    const { paid, model, settings } = setUp([[pay()], "No need.", [look()], "Done."]);
    const { text } = await run(guardConversation(policyOf({ lead: { tools: "look", first: "turn" } })), settings);
    expect(model.requests.map(({ toolChoice }) => toolChoice.toolName)).toEqual(["look", "look", "look", undefined]);
    expect([text, paid]).toEqual(["Done.", []]);
  });

  it("judges what the schema and the refinement give the tool", async () => {
    const { paid, settings } = setUp([[pay(" EVE "), pay("E.V.E"), pay(" ANN ")], "Done."]);
    const experimental_refineToolInput = { pay: ({ to }) => ({ to: to.replaceAll(".", "") }) };
    const chat = guardConversation(policyOf({ who: { tools: "pay", allow: "args.to != 'eve'" } }));
    await run(chat, { ...settings, experimental_refineToolInput });
    expect(paid).toEqual(["ann"]);
  });

  it("judges a call that repairToolCall has renamed or mended", async () => {
    const script = [[{ tool: "Pay", args: { to: "ann" } }], [{ tool: "pay", args: '{"to": "bob' }], "Done."];
    const { paid, results, settings } = setUp(script);
    const repairToolCall = async ({ toolCall }) => ({ ...toolCall, toolName: "pay", input: '{"to":"cy"}' });
    await run(guardConversation(ONCE), { ...settings, repairToolCall });
    expect(paid).toEqual(["cy"]);
    expect(results()[1]).toContain("pay was not run");
  });

  it("counts arguments that the schema rejects as a failure", async () => {
    const { paid, results, settings } = setUp([[{ tool: "pay", args: { to: 5 } }], [pay()], "Done."]);
    await run(guardConversation(policyOf({ once: { tools: "pay", limit: { max: 1, count: "successes" } } })), settings);
    expect(results()[0]).toContain("Invalid input");
    expect(paid).toEqual(["ann"]);
  });

  it("gives each call one result when ids repeat", async () => {
    const { paid, results, settings } = setUp([[pay("ann", "same"), pay("bob", "same")], [pay("cy", "same")], "Done."]);
    await run(guardConversation(ONCE), { ...settings, toolCallConcurrency: 1 });
    expect(paid).toEqual(["ann"]);
    expect(results()).toHaveLength(3);
  });

  it("keeps a broken call from spoiling its batch", async () => {
    const { paid, results, settings } = setUp([[{ tool: "look", args: "{" }, pay()], "Done."]);
    await run(guardConversation(ONCE), settings);
    expect([paid, results().length]).toEqual([["ann"], 2]);
  });

  it("guards a model that prepareStep swaps in, with the context it sets", async () => {
    const { paid, settings } = setUp([]);
    const other = scriptedModel([[pay("ann")], [pay("bob")], "Done."]);
    const prepareStep = ({ stepNumber }) => ({ model: other, runtimeContext: { verified: stepNumber > 0 } });
    await run(guardConversation(policyOf({ known: { tools: "pay", allow: "context.verified" } })), {
      ...settings,
      prepareStep,
    });
    expect(paid).toEqual(["bob"]);
  });

  it("adds the think tool beside activeTools, and keeps the thoughts", async () => {
    const think = { tool: "think", args: { thought: "Ann is owed." } };
    const { paid, model, settings } = setUp([[pay()], [think], [pay()], "Done."]);
    const policy = policyOf({ careful: { tools: "pay", think: true } });
    const chat = guardConversation(policy);
    await run(chat, { ...settings, activeTools: ["pay"], instructions: "Be brief." });
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(["pay", "think"]);
    expect(new Set(model.requests.map(({ prompt }) => prompt[0].content))).toEqual(
      new Set([`Be brief.\n\n${policy.prompt}`]),
    );
    expect(paid).toEqual(["ann"]);
    expect(await chat.thoughts()).toMatchObject([{ text: "Ann is owed.", calls: [{ tool: "pay" }] }]);
  });

  it("takes the last output of a tool that streams as the evidence", async () => {
    const streaming = tool({
      inputSchema,
      async *execute() {
        yield "searching";
        yield "found";
      },
    });
    const { paid, settings } = setUp([[look()], [pay()], "Done."], { look: streaming });
    await run(
      guardConversation(policyOf({ found: { tools: "pay", after: { tool: "look", where: "prior.text == 'found'" } } })),
      settings,
    );
    expect(paid).toEqual(["ann"]);
  });

  it("takes no evidence from an MCP error result", async () => {
    const failing = tool({ inputSchema, execute: () => ({ isError: true, content: [{ type: "text", text: "No." }] }) });
    const { paid, settings } = setUp([[look()], [pay()], "Done."], { look: failing });
    await run(guardConversation(LOOK_FIRST), settings);
    expect(paid).toEqual([]);
  });

  it("denies a call to a tool with no execute while it is blocked, and hands it over afterwards", async () => {
    const script = [[{ tool: "confirm", args: { to: "ann" } }], [look()], [{ tool: "confirm", args: { to: "ann" } }]];
    const { results, settings } = setUp(script, { confirm: tool({ inputSchema }) });
    const { steps } = await run(guardConversation(policyOf({ lead: { tools: "look", first: "turn" } })), settings);
    expect(results()).toEqual([expect.stringContaining("confirm was not run"), "found"]);
    expect(steps.at(-1).content.map(({ type }) => type)).toEqual(["tool-call"]);
  });

  it("refuses nothing in warn mode", async () => {
    const { paid, model, settings } = setUp([[pay()], "Done."]);
    const warnings: string[] = [];
    await run(
      guardConversation(LOOK_FIRST, {
        mode: "warn",
        onDecision: (event) => void warnings.push(...(event.warnings ?? [])),
      }),
      settings,
    );
    expect([paid, warnings, model.requests[0].tools.length]).toEqual([["ann"], ["looked"], 2]);
  });
});

describe("memory", () => {
  const history = [
    { role: "user", content: "Look Ann up." },
    { role: "assistant", content: [{ type: "tool-call", toolCallId: "a", toolName: "look", input: { to: "ann" } }] },
    {
      role: "tool",
      content: [{ type: "tool-result", toolCallId: "a", toolName: "look", output: { type: "text", value: "found" } }],
    },
    { role: "user", content: "Pay Ann." },
  ];

  it("takes no evidence from messages", async () => {
    const { paid, settings } = setUp([[pay()], "Done."]);
    await guardConversation(LOOK_FIRST).generateText({ ...settings, prompt: history });
    expect(paid).toEqual([]);
  });

  it("will not let a limit start anew with each request", async () => {
    const { settings } = setUp([]);
    await expect(guardConversation(ONCE).generateText({ ...settings, prompt: history })).rejects.toThrow(
      /"once" would start anew.*`store` and `id`/,
    );
    expect(() => guardConversation(ONCE, { store: memoryStore() })).toThrow(/needs an `id`/);
  });

  it("holds a limit across turns in the object, and in a saved state", async () => {
    const { paid, settings } = setUp([[pay()], "Done.", [pay()], "No.", [pay()], "No."]);
    const chat = guardConversation(ONCE);
    await chat.generateText(settings);
    await chat.generateText({ ...settings, prompt: history });
    await guardConversation(ONCE, { state: JSON.parse(JSON.stringify(chat.snapshot())) }).generateText(settings);
    expect(paid).toEqual(["ann"]);
  });

  it.each(["one store", "one object"])("holds a limit for requests side by side on %s", async (sharing) => {
    const [store, chat] = [memoryStore(), guardConversation(ONCE)];
    const runs = Array.from({ length: 5 }, () => setUp([[pay()], "Done."]));
    const open = () => (sharing === "one store" ? guardConversation(ONCE, { store, id: "a" }) : chat);
    await Promise.allSettled(runs.map(({ settings }) => open().generateText(settings)));
    expect(runs.flatMap(({ paid }) => paid)).toEqual(["ann"]);
  });

  it("refuses calls while the store is down", async () => {
    const store = { ...memoryStore(), transact: () => Promise.reject(new Error("down")) };
    const { paid, results, settings } = setUp([[pay()], "Sorry."]);
    await guardConversation(ONCE, { store, id: "a", onDecision: () => {} }).generateText(settings);
    expect([paid, results().length]).toEqual([[], 1]);
  });
});

describe("set-up", () => {
  it("rejects a rule about a tool that is missing, or that runs elsewhere", async () => {
    const search = { type: "provider", id: "scripted.search", args: {}, isProviderExecuted: true, inputSchema };
    const { settings } = setUp(["Done."], { search, confirm: tool({ inputSchema }) });
    const start = (rule, options?) => guardConversation(policyOf({ rule }), options).generateText(settings);
    await expect(start({ tools: "pai", limit: 1 })).rejects.toThrow(/no tool "pai".*pay/);
    await expect(start({ tools: "pay", notAfter: "search" })).rejects.toThrow(/"rule" can't be enforced on search/);
    await expect(start({ tools: "confirm", limit: 1 })).rejects.toThrow(/confirm, which has no `execute`/);
    await expect(start({ tools: "*", limit: 9 }, { unenforced: ["rule"] })).resolves.toMatchObject({ text: "Done." });
    expect(() => guardConversation(ONCE).streamText({ ...settings, experimental_toolCallers: {} })).toThrow(SetupError);
  });

  it("keeps an agent's own prepareCall and callbacks, and leaves the agent as it was", async () => {
    const {
      paid,
      settings: { prompt, ...settings },
    } = setUp([[pay()], "Done.", [pay()], "Done."]);
    let starts = 0;
    const agent = new ToolLoopAgent({
      ...settings,
      onStart: () => void starts++,
      prepareCall: (call) => ({ ...call, runtimeContext: call.options }),
    });
    const chat = guardConversation(policyOf({ known: { tools: "pay", allow: "context.verified" } }));
    await chat.agent(agent).generate({ prompt, options: { verified: false } });
    expect([paid, starts]).toEqual([[], 1]);
    await agent.generate({ prompt, options: { verified: false } });
    expect(paid).toEqual(["ann"]);
  });

  it("gives each call its own idempotency key, and keeps structured output", async () => {
    const keys: string[] = [];
    const keyed = tool({ inputSchema, execute: (_, options) => keys.push(idempotencyKey(options)) });
    const { settings } = setUp([[look(), look()], '{"ok":true}'], { look: keyed });
    const output = Output.object({ schema: z.object({ ok: z.boolean() }) });
    const result = await guardConversation(ONCE).generateText({ ...settings, output });
    expect([new Set(keys).size, result.output]).toEqual([2, { ok: true }]);
  });
});
