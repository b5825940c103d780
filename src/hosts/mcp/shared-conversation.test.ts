import { definePolicy, listUnknownCalls, memoryStore, settleUnknownCall } from "toolrail";
import { describe, expect, it, vi } from "vitest";
import { connectUnder } from "../../../test/support/mcp.ts";

const review = { review: { tools: "pay", after: { tool: "look", same: "id" } } };
const never = () => new Promise(() => {});
const connect = (rules, setup) => connectUnder("SDK 1", rules, setup);

describe("a proxy that shares a conversation", () => {
  it("takes evidence from another server's proxy in the same conversation", async () => {
    const shared = { store: memoryStore(), conversation: "one" };
    const looker = await connect(review, { tools: ["look"], options: { ...shared, otherTools: ["pay"] } });
    const payer = await connect(review, { tools: ["pay"], options: { ...shared, otherTools: ["look"] } });
    await payer.call("pay", { id: 1 });
    await looker.call("look", { id: 1 });
    await payer.call("pay", { id: 1 });
    expect(payer.ran).toEqual([["pay", { id: 1 }]]);
  });

  it("holds a call that another proxy never finished against evidence, until it is settled", async () => {
    const rules = { fresh: { tools: "pay", after: { tool: "look", until: "edit" } } };
    const setup = { tools: ["look", "edit", "pay"], options: { store: memoryStore(), conversation: "one" } };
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
    const options = { store: memoryStore(), conversation: "one" };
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
