import { afterEach, expect, it, vi } from "vitest";
import { definePolicy, memoryStore, openConversation } from "../index.ts";

const rule = (more) => ({ tools: "pay", limit: { max: 1, scope: "shared", per: "id", ...more } });

/** Pays once under each set of rules in turn, on one store. */
async function payUnder(...versions) {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const [store, statuses] = [memoryStore(), []];
  for (const rules of versions) {
    const conversation = openConversation(definePolicy({ version: 1, name: "shop", rules }), {
      store,
      id: `c${statuses.length}`,
      tools: ["pay"],
    });
    const { results } = await conversation.runStep([{ tool: "pay", args: { id: "a", user: "u" } }], () => "ok");
    statuses.push(results[0].status);
  }
  return { statuses, notices: warn.mock.calls.flat() };
}

afterEach(() => vi.restoreAllMocks());

it("names the totals that a renamed rule leaves behind", async () => {
  const { notices } = await payUnder({ daily: rule() }, { "per-day": rule() });
  expect(notices).toEqual([expect.stringMatching(/"daily" any more.*"per-day".*`counter: daily`/)]);
});

it("keeps the totals under `counter`, and through a `per` that is only respelt", async () => {
  const renamed = { "per-day": rule({ counter: "daily", per: { value: "args.id" } }) };
  expect(await payUnder({ daily: rule() }, renamed)).toEqual({ statuses: ["succeeded", "refused"], notices: [] });
});

it("says when `per` has changed, and nothing when a limit is added", async () => {
  const { notices } = await payUnder({ a: rule() }, { a: rule(), b: rule() }, { a: rule({ per: "user" }), b: rule() });
  expect(notices).toEqual([expect.stringMatching(/"a" was counted per id, and now is per user/)]);
});

it("lets no two rules use one counter", () => {
  expect(() => definePolicy({ version: 1, name: "shop", rules: { a: rule(), b: rule({ counter: "a" }) } })).toThrow(
    /"a" keeps its totals under "a" already/,
  );
});
