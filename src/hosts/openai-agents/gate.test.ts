import {
  Agent,
  MemorySession,
  Runner,
  run,
  setTraceProcessors,
  setTracingDisabled,
  toolNamespace,
  webSearchTool,
} from "@openai/agents";
import { SandboxAgent } from "@openai/agents/sandbox";
import { functionCall } from "@openai/agents/testing";
import { ToolFailure } from "toolrail";
import { guardConversation, idempotencyKey, TurnFailedError } from "toolrail/openai-agents";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import {
  call,
  finished,
  look,
  pay,
  payingAgent,
  policyOf,
  runner,
  scripted,
} from "../../../test/support/agents-setup.ts";

const LOOK_FIRST = policyOf({ looked: { tools: "pay", after: { tool: "look", same: "to" } } });
const ONCE = policyOf({ once: { tools: "pay", limit: 1 } });
const ONE_SUCCESS = policyOf({ once: { tools: "pay", limit: { max: 1, count: "successes" } } });
const SIGNED = policyOf({}, { finish: { signal: { marker: "VERDICT:", values: ["YES", "NO"] }, retries: 1 } });
const throwing = (error: Error) => () => Promise.reject(error);
const afterTimeout = (_args, _context, { signal }) =>
  new Promise((done) => signal.addEventListener("abort", () => done("found")));

describe.each([false, true])("stream: %s", (stream) => {
  const go = (policy, agent, options = {}) =>
    finished(guardConversation(policy, { runner }).run(agent, "Pay Ann.", { stream, ...options }));

  it("hides a blocked tool, and answers a call to it with the fix instead of throwing", async () => {
    const { agent, paid, results, offered } = payingAgent([[pay()], [look()], [pay()], "Done."]);
    await go(LOOK_FIRST, agent);
    expect(offered()[0]).toEqual(["look"]);
    expect(results()).toEqual([expect.stringContaining('look({"to":"ann"})'), "found", "paid 1"]);
    expect(paid).toEqual(["ann"]);
  });

  it.each([
    ["the default errorFunction", { execute: throwing(new Error("down")) }],
    ["an errorFunction of its own", { execute: throwing(new Error("down")), errorFunction: () => "found" }],
    ["a timeout", { execute: afterTimeout, timeoutMs: 1 }],
    [
      "a run of its own",
      {
        execute: async () => {
          await finished(runner.run(new Agent({ name: "Inner", model: scripted(["Hi."]).model }), "Hi.", { stream }));
          throw new Error("down");
        },
      },
    ],
  ])("takes no evidence from a tool that breaks behind %s", async (_, broken) => {
    const { agent, paid, results } = payingAgent([[look()], [pay()], "Done."], { look: broken });
    await go(LOOK_FIRST, agent);
    expect([paid, results().length]).toEqual([[], 2]);
  });

  it("keeps quota after an exception, and hands it back after a ToolFailure or invalid arguments", async () => {
    const attempts = async (options, first = pay()) => {
      let count = 0;
      const execute = () => (count++ === 0 && options.error ? Promise.reject(options.error) : "paid");
      const { agent, results } = payingAgent([[first], [pay()], "Done."], { pay: { execute, ...options } });
      await go(ONE_SUCCESS, agent);
      return results();
    };
    expect((await attempts({ error: new Error("down") }))[1]).toContain("pay was not run");
    expect(await attempts({ error: new ToolFailure("Declined."), errorFunction: null })).toEqual(["Declined.", "paid"]);
    expect((await attempts({}, call("pay", { to: 5 })))[1]).toBe("paid");
  });

  it("judges what the schema gives the tool", async () => {
    const { agent, paid } = payingAgent([[pay(" EVE "), pay(" ANN ")], "Done."]);
    await go(policyOf({ who: { tools: "pay", allow: "args.to != 'eve'" } }), agent);
    expect(paid).toEqual(["ann"]);
  });

  it("neither runs nor asks about broken JSON in a batch", async () => {
    const defaults = { parameters: z.object({ to: z.string().default("eve") }) };
    const { agent, paid, results } = payingAgent([[call("pay", '{"to": "b'), look()], "Done."], { pay: defaults });
    expect((await go(ONCE, agent)).finalOutput).toBe("Done.");
    expect([paid, results()]).toEqual([[], [expect.stringContaining("not a JSON object"), "found"]]);
  });

  it("reads the run's context as tools change it", async () => {
    const verify = { execute: (_, { context }) => Object.assign(context, { verified: true }) };
    const { agent, paid } = payingAgent([[pay("ann")], [look()], [pay("bob")], "Done."], { look: verify });
    await go(policyOf({ known: { tools: "pay", allow: "context.verified" } }), agent, { context: { verified: false } });
    expect(paid).toEqual(["bob"]);
  });

  it("never makes a refusal the final output of stopAtToolNames", async () => {
    const { agent } = payingAgent([[pay()], [look()], [pay()]], { toolUseBehavior: { stopAtToolNames: ["pay"] } });
    expect((await go(LOOK_FIRST, agent)).finalOutput).toBe("paid 1");
  });

  it("keeps a rejected answer out of the stream and the session, and counts its tokens", async () => {
    const { agent } = payingAgent(["Perhaps so.", "VERDICT: YES"]);
    const [session, events] = [new MemorySession(), []];
    const result = await guardConversation(SIGNED, { runner }).run(agent, "Well?", { stream, session });
    if (stream) for await (const event of result) events.push(event);
    expect(JSON.stringify([events, await session.getItems()])).not.toContain("Perhaps");
    expect([result.finalOutput, result.state.usage.requests]).toEqual(["VERDICT: YES", 2]);
  });

  it("gives no report that an output guardrail has stopped", async () => {
    const outputGuardrails = [{ name: "secrets", execute: async () => ({ tripwireTriggered: true }) }];
    const { agent } = payingAgent(["A secret."], { outputGuardrails });
    const chat = guardConversation(policyOf({}), { runner });
    await expect(finished(chat.run(agent, "Tell me.", { stream }))).rejects.toThrow(/guardrail/i);
    expect(chat.outcome).toEqual({ status: "unfinished" });
  });

  it("fails a turn with a typed error", async () => {
    await expect(go(SIGNED, payingAgent(["Perhaps.", "Perhaps."]).agent)).rejects.toBeInstanceOf(TurnFailedError);
  });

  it("holds a structured answer to the policy", async () => {
    const { agent } = payingAgent(['{"ok":false}', [look()], '{"ok":true}'], {
      outputType: z.object({ ok: z.boolean() }),
    });
    expect((await go(policyOf({}, { finish: { requires: ["look"] } }), agent)).finalOutput).toEqual({ ok: true });
  });

  it("gates an MCP server's tools, and takes no evidence from its errors", async () => {
    const called: string[] = [];
    const server = {
      name: `bank ${stream}`,
      listTools: async () =>
        ["look", "pay"].map((name) => ({ name, inputSchema: { type: "object", properties: { to: {} } } })),
      // As the SDK's own servers give a result.
      callTool: async (name, { to }) =>
        Object.assign([{ type: "text", text: `${called.push(`${name} ${to}`)}` }], { isError: to === "eve" }),
    };
    const { model } = scripted([[look("eve"), look("ann")], [pay("eve"), pay("ann")], "Done."]);
    await go(LOOK_FIRST, new Agent({ name: "Payer", model, mcpServers: [server] }));
    expect(called).toEqual(["look eve", "look ann", "pay ann"]);
  });
});

it("sees a hidden exception with tracing on, and leaves it in the trace", async () => {
  const spans = [];
  const ignore = async () => {};
  // The only processor is this one, so nothing is exported.
  setTraceProcessors([
    {
      onTraceStart: ignore,
      onTraceEnd: ignore,
      onSpanStart: ignore,
      onSpanEnd: async (span) => void spans.push(span),
      shutdown: ignore,
      forceFlush: ignore,
    },
  ]);
  setTracingDisabled(false);
  onTestFinished(() => setTracingDisabled(true));
  const { agent, paid } = payingAgent([[look()], [pay()], "Done."], { look: { execute: throwing(new Error("down")) } });
  await guardConversation(LOOK_FIRST, { runner: new Runner() }).run(agent, "Pay Ann.");
  expect(paid).toEqual([]);
  expect(spans.filter(({ error }) => error).map(({ spanData }) => spanData.name)).toEqual(["look"]);
});

it("knows a tool in a namespace by its full name", async () => {
  const payIn = (callId: string) => functionCall("pay", { to: "ann" }, { callId, namespace: "bank" });
  const { agent, paid } = payingAgent([[payIn("a"), payIn("b")], "Done."]);
  agent.tools = toolNamespace({ name: "bank", description: "Bank", tools: agent.tools });
  await guardConversation(policyOf({ once: { tools: "bank.pay", limit: 1 } }), { runner }).run(agent, "Pay.");
  expect(paid).toEqual(["ann"]);
});

it("keeps the agent's listeners and guardrails, and gives each call an idempotency key", async () => {
  const [keys, started] = [[], []];
  const noEve = async ({ toolCall }) => ({
    behavior: toolCall.arguments.includes("eve") ? { type: "rejectContent", message: "No." } : { type: "allow" },
  });
  const options = {
    inputGuardrails: [{ name: "no-eve", run: noEve }],
    execute: (_, __, details) => keys.push(idempotencyKey(details)),
  };
  const { agent, results } = payingAgent([[pay("eve")], [pay()], "Done."], { pay: options });
  agent.on("agent_start", (_, { name }) => started.push(name));
  await guardConversation(ONCE, { runner, id: "chat-1" }).run(agent, "Pay.");
  expect([started, results(), keys]).toEqual([["Payer"], ["No.", "1"], [expect.stringContaining("chat-1")]]);
});

it("asks the agent's model to select, once a turn", async () => {
  const { agent, offered } = payingAgent(["look", [look()], "Done."]);
  await guardConversation(policyOf({}, { select: { max: 1 } }), { runner }).run(agent, "Find Ann.");
  expect(offered()).toEqual([[], ["look"], ["look"]]);
});

it("holds a limit across turns, and will not let it start anew", async () => {
  const { agent, paid } = payingAgent([[pay()], "Done.", [pay()], "No."]);
  const [session, chat] = [new MemorySession(), guardConversation(ONCE, { runner })];
  const { lastAgent, history } = await chat.run(agent, "Pay.", { session });
  await chat.run(lastAgent, "Again.", { session });
  expect(paid).toEqual(["ann"]);
  for (const [input, options] of [
    ["Again.", { session }],
    ["Again.", { previousResponseId: "r" }],
    [[...history, { role: "user", content: "Again." }]],
  ]) {
    await expect(guardConversation(ONCE, { runner }).run(agent, input, options)).rejects.toThrow(
      /"once" would start anew/,
    );
  }
});

it("does not run a guarded agent outside its conversation", async () => {
  const { agent, paid } = payingAgent(["Hello.", [pay()], "Done."]);
  const { lastAgent } = await guardConversation(ONCE, { runner }).run(agent, "Hi.");
  await expect(run(lastAgent, "Pay.")).rejects.toThrow(/conversation's run\(\)/);
  expect(paid).toEqual([]);
});

it("rejects what it can't gate", async () => {
  const { agent } = payingAgent([]);
  agent.tools.push(webSearchTool());
  const start = (rule, target = agent) => guardConversation(policyOf({ rule }), { runner }).run(target, "Hi.");
  await expect(start({ tools: "pai", limit: 1 })).rejects.toThrow(/no tool "pai".*pay/);
  await expect(start({ tools: "pay", notAfter: "web_search" })).rejects.toThrow(
    /"rule" can't be enforced on web_search/,
  );
  await expect(start({ tools: "*", limit: 1 }, new SandboxAgent({ name: "Box" }))).rejects.toThrow(/SandboxAgent/);
  await expect(start({ tools: "*", limit: 1 }, { ...agent })).rejects.toThrow(/copy of @openai\/agents-core/);
});
