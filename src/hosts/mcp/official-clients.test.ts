import { acceptedContent, inputRequired } from "@modelcontextprotocol/server";
import { listUnknownCalls, memoryStore } from "toolrail";
import { describe, expect, it, vi } from "vitest";
import { accept, CLIENTS, connectUnder, says } from "../../../test/support/mcp.ts";

const once = { once: { tools: "pay", limit: { max: 1, count: "successes" } } };
const review = { review: { tools: "pay", after: { tool: "look", same: "id" } } };
const ask = { ask: { tools: "pay", approve: true } };
const never = () => new Promise(() => {});

vi.spyOn(console, "error").mockImplementation(() => {});

describe.each(CLIENTS)("the proxy with %s", (kind) => {
  const connect = (rules, setup) => connectUnder(kind, rules, setup);

  it("refuses with an error result that names the fix, and runs the call once it is mended", async () => {
    const { call, ran } = await connect(review);
    expect(await call("pay", { id: 7 })).toEqual({ isError: true, text: expect.stringContaining('look({"id":7})') });
    await call("look", { id: 7 });
    expect(await call("pay", { id: 7 })).toEqual({ isError: false, text: "done" });
    expect(ran.map(([tool]) => tool)).toEqual(["look", "pay"]);
  });

  it("adds the rules to the instructions, the priority to descriptions, and a think tool that it answers", async () => {
    const extra = { priority: [{ tool: "look", use: "for any question" }] };
    const { client, call, ran } = await connect({ plan: { tools: "pay", think: true } }, { extra });
    expect(client.getInstructions()).toMatch(/^The server's own words\.\n\n.*think/s);
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(["look", "pay", "think"]);
    expect(tools[0].description).toMatch(/Does look\..*for any question/s);
    expect((await call("pay")).isError).toBe(true);
    expect((await call("think", { thought: "It is due." })).isError).toBe(false);
    await call("pay");
    expect(ran).toEqual([["pay", {}]]);
  });

  it("lets one of many concurrent calls through a limit of one", async () => {
    const { call, ran } = await connect(once);
    const results = await Promise.all(Array.from({ length: 20 }, (_, id) => call("pay", { id })));
    expect(results.filter(({ isError }) => !isError)).toHaveLength(1);
    expect(ran).toHaveLength(1);
  });

  it("lets one thought cover one of two concurrent calls, as each is a step", async () => {
    const { call, ran } = await connect({ plan: { tools: "pay", think: true } });
    await call("think", { thought: "It is due." });
    await Promise.all([call("pay", { id: 1 }), call("pay", { id: 2 })]);
    expect(ran).toEqual([["pay", { id: 1 }]]);
  });

  it("takes no evidence from a call that is still running, and takes it when it ends after later calls", async () => {
    let release = (_result) => {};
    const slow = new Promise((resolve) => {
      release = resolve;
    });
    const { call, ran } = await connect(review, { execute: (tool) => (tool === "look" ? slow : says("paid")) });
    const looking = call("look", { id: 1 });
    await vi.waitUntil(() => ran.length === 1, 30_000);
    expect((await call("pay", { id: 1 })).isError).toBe(true);
    release(says("seen"));
    await looking;
    expect((await call("pay", { id: 1 })).text).toBe("paid");
  });

  it.each(["fail", "throw"])("keeps quota spent when a call ends in an error: %s", async (how) => {
    const execute = () => (how === "throw" ? Promise.reject(new Error("broke")) : says("broke", true));
    const { call, ran } = await connect(once, { execute });
    expect(await call("pay").then(({ text }) => text, String)).toContain("broke");
    expect((await call("pay")).text).toContain("used up");
    expect(ran).toHaveLength(1);
  });

  it("is not shut for good by a run of refusals", async () => {
    const { call } = await connect(review);
    for (let id = 0; id < 12; id++) await call("pay", { id });
    expect(await call("look")).toEqual({ text: "done", isError: false });
  });

  it("runs a call only on an accepted form that says yes, and asks about each call", async () => {
    const answers = [accept(false), { action: "decline" }, { action: "cancel" }, accept(true), accept(false)];
    const elicit = vi.fn(() => answers.shift());
    const { call, ran } = await connect(ask, { elicit });
    const refused = [];
    for (const id of [0, 1, 2, 3, 3]) refused.push((await call("pay", { id })).isError);
    expect(refused).toEqual([true, true, true, false, true]);
    expect(ran).toEqual([["pay", { id: 3 }]]);
    expect(elicit.mock.calls[3][0].message).toContain('pay({"id":3})');
  });

  it("judges an approved call again, against what ran while it waited", async () => {
    const waiting = [];
    const elicit = () => new Promise((resolve) => waiting.push(resolve));
    const { call, ran } = await connect({ ...ask, ...once }, { elicit });
    const calls = [call("pay", { id: 1 }), call("pay", { id: 2 })];
    await vi.waitUntil(() => waiting.length === 2, 30_000);
    waiting[1](accept(true));
    await calls[1];
    waiting[0](accept(true));
    expect((await calls[0]).isError).toBe(true);
    expect(ran).toEqual([["pay", { id: 2 }]]);
  });

  it("refuses a call that needs approval where the client cannot ask", async () => {
    const { call, ran } = await connect(ask);
    expect(await call("pay")).toEqual({ isError: true, text: expect.stringContaining("no elicitation") });
    expect(ran).toEqual([]);
  });

  it("passes on the server's own question after the policy's, and counts the call once", async () => {
    const requestedSchema = { type: "object", properties: { approved: { type: "boolean" } } };
    const execute = (_tool, _args, { inputResponses }) =>
      acceptedContent(inputResponses, "sure")
        ? says("paid")
        : inputRequired({ inputRequests: { sure: inputRequired.elicit({ message: "Sure?", requestedSchema }) } });
    const elicit = vi.fn(() => accept(true));
    const { call } = await connect({ ...ask, ...once }, { execute, elicit });
    expect((await call("pay")).text).toBe("paid");
    expect((await call("pay")).isError).toBe(true);
    expect(elicit.mock.calls.map(([{ message }]) => message)).toEqual([expect.stringContaining("pay({})"), "Sure?"]);
  });

  it("passes on a cancellation, and keeps the call spent with an unknown outcome", async () => {
    const store = memoryStore();
    let seen = null;
    const execute = (_tool, _args, { signal }) => {
      seen = signal;
      return never();
    };
    const { call, ran } = await connect(once, { execute, options: { store } });
    const cancel = new AbortController();
    const cancelled = expect(call("pay", {}, { signal: cancel.signal })).rejects.toThrow();
    await vi.waitUntil(() => seen, 30_000);
    cancel.abort();
    await cancelled;
    await vi.waitUntil(() => seen.aborted, 30_000);
    expect((await call("pay")).isError).toBe(true);
    expect(ran).toHaveLength(1);
    expect(await listUnknownCalls(store)).toMatchObject([{ tool: "pay" }]);
  });

  it("gives each call an idempotency key of its own", async () => {
    const { call } = await connect(review, { execute: (_, __, { _meta }) => says(_meta["toolrail/idempotencyKey"]) });
    expect(new Set([(await call("look")).text, (await call("look")).text]).size).toBe(2);
  });

  it("follows the server's tools as they come and go, and forgets nothing", async () => {
    const tools = ["look", "pay"];
    const { client, call, ran } = await connect({ ...review, two: { tools: "pay*", limit: 2 } }, { tools });
    await call("look", { id: 1 });
    await call("pay", { id: 1 });
    tools.splice(0, 1, "pay_later");
    await call("pay_later");
    expect((await client.listTools()).tools).toHaveLength(2);
    expect((await call("pay_later")).isError).toBe(true);
    expect(ran.map(([tool]) => tool)).toEqual(["look", "pay", "pay_later"]);
  });

  it("knows that a call is still running when the server's tools change", async () => {
    const tools = ["look", "edit", "pay"];
    const rules = { fresh: { tools: "pay", after: { tool: "look", until: "edit" } } };
    const { client, call, ran, fromServer } = await connect(rules, {
      tools,
      execute: (tool) => (tool === "edit" ? never() : says("done")),
    });
    const editing = expect(call("edit")).rejects.toThrow();
    await vi.waitUntil(() => ran.length === 1, 30_000);
    tools.push("new");
    await client.listTools();
    await call("look");
    await call("pay");
    fromServer.end();
    await editing;
    expect(ran.map(([tool]) => tool)).toEqual(["edit", "look"]);
  });

  it("runs nothing under a policy that misspells a tool", async () => {
    const { client, call, ran } = await connect({ once: { tools: "pai", limit: 1 } });
    await expect(client.listTools()).rejects.toThrow(/pai.*pay/s);
    await expect(call("pay")).rejects.toThrow("--other-tools");
    expect(ran).toEqual([]);
  });

  it("does not hide a server's own tool behind the think tool", async () => {
    const { client } = await connect({ plan: { tools: "pay", think: true } }, { tools: ["pay", "think"] });
    await expect(client.listTools()).rejects.toThrow("otherwise with `think.tool`");
  });

  it("in warn mode runs what it would refuse, asks nobody, and reports it", async () => {
    const events = [];
    const options = { mode: "warn", onDecision: (event) => events.push(event) };
    const { call } = await connect({ ...review, ...ask }, { options });
    expect(await call("pay", { id: 1 })).toEqual({ text: "done", isError: false });
    expect(events.find(({ type }) => type === "call")).toMatchObject({ warnings: ["review", "ask"], mode: "warn" });
  });
});
