import { definePolicy, listUnknownCalls, memoryStore, settleUnknownCall } from "toolrail";
import { describe, expect, it, vi } from "vitest";
import { connectUnder, proxyOnPipes } from "../../../test/support/mcp.ts";

const review = { review: { tools: "pay", after: { tool: "look", same: "id" } } };
const never = () => new Promise(() => {});
const connect = (rules, setup) => connectUnder("SDK 1", rules, setup);

describe("a proxy that shares a conversation", () => {
  it("takes evidence from another server's proxy in the same conversation", async () => {
    const shared = { store: memoryStore(), id: "one" };
    const looker = await connect(review, { tools: ["look"], options: { ...shared, otherTools: ["pay"] } });
    const payer = await connect(review, { tools: ["pay"], options: { ...shared, otherTools: ["look"] } });
    expect((await payer.call("pay", { id: 1 })).text).toMatch(/call look/i);
    await looker.call("look", { id: 1 });
    await payer.call("pay", { id: 1 });
    expect(payer.ran).toEqual([["pay", { id: 1 }]]);
  });

  it("holds a call that another proxy never finished against evidence, until it is settled", async () => {
    const rules = { fresh: { tools: "pay", after: { tool: "look", until: "edit" } } };
    const setup = { tools: ["look", "edit", "pay"], options: { store: memoryStore(), id: "one" } };
    const stuck = await connect(rules, { ...setup, execute: never });
    const editing = expect(stuck.call("edit")).rejects.toThrow();
    await vi.waitUntil(() => stuck.ran.length === 1, 30_000);
    const { call } = await connect(rules, setup);
    const isRefused = async () => (await call("look").then(() => call("pay"))).isError;
    expect(await isRefused()).toBe(true);
    const [unknown] = await listUnknownCalls(setup.options.store);
    await settleUnknownCall(definePolicy({ version: 1, rules }), setup.options.store, unknown, "succeeded");
    expect(await isRefused()).toBe(false);
    stuck.fromServer.end();
    await editing;
  });

  it("takes a thought though another proxy never finished a call that no rule covers", async () => {
    const rules = { plan: { tools: "pay", think: true } };
    const options = { store: memoryStore(), id: "one" };
    const stuck = await connect(rules, { options, execute: never });
    const looking = expect(stuck.call("look")).rejects.toThrow();
    await vi.waitUntil(() => stuck.ran.length === 1, 30_000);
    // Whatever holds the conversation up must be there for the operator to settle.
    for (const unknown of await listUnknownCalls(options.store)) {
      await settleUnknownCall(definePolicy({ version: 1, rules }), options.store, unknown, "failed");
    }
    const { call } = await connect(rules, { options });
    await call("think", { thought: "It is due." });
    const { isError } = await call("pay");
    stuck.fromServer.end();
    await looking;
    expect(isError).toBe(false);
  });
});

describe("a proxy that its client may restart", () => {
  const once = { once: { tools: "pay", limit: 1 } };
  const shared = { all: { tools: "pay", limit: { max: 1, scope: "shared" } } };
  const undecided = { perProcess: false };

  it.each([
    ["a limit", once, {}, '"once" would start anew'],
    ["a ban", { ban: { tools: "pay", notAfter: "look" } }, {}, '"ban" would start anew'],
    ["a limit, and a store alone", once, { store: memoryStore() }, '"once" would start anew'],
    ["both choices", once, { store: memoryStore(), id: "one", perProcess: true }, "Give one of them"],
  ])("does not start with %s", async (_, rules, options, message) => {
    const { ended } = proxyOnPipes(definePolicy({ version: 1, rules }), { ...undecided, ...options });
    expect(await ended).toMatchObject({ code: "setup", message: expect.stringContaining(message) });
  });

  it.each([
    ["a stored conversation", once, { store: memoryStore(), id: "one" }, [1, 0]],
    ["a shared limit", shared, { store: memoryStore() }, [1, 0]],
    ["a conversation for each process", once, { perProcess: true }, [1, 1]],
    ["a trial", once, { mode: "warn" }, [2, 2]],
    ["no rule that a restart would weaken", review, {}, [0, 0]],
  ])("starts with %s", async (_, rules, options, payments) => {
    for (const expected of payments) {
      const { call, ran } = await connect(rules, { options: { ...undecided, ...options } });
      await call("pay", { id: 1 }).then(() => call("pay", { id: 2 }));
      expect(ran).toHaveLength(expected);
    }
  });
});
