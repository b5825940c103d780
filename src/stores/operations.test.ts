import {
  definePolicy,
  listUnknownCalls,
  memoryStore,
  openConversation,
  settleUnknownCall,
  ToolFailure,
} from "toolrail";
import { describe, expect, it, vi } from "vitest";
import { databaseProxy } from "../../test/support/database-proxy.ts";
import { databases, noPostgres, openStore, scratchSchema } from "../../test/support/databases.ts";

const policyWith = (limit) => definePolicy({ version: 1, name: "payments", rules: { cap: { tools: "pay", limit } } });
const ONCE = policyWith({ max: 1, count: "successes" });
const ONCE_FOR_ALL = policyWith({ max: 1, count: "successes", scope: "shared" });
const timesOut = () => Promise.reject(new Error("The bank did not answer."));
const later = () => new Date(Date.now() + 60_000);

async function pay(policy, store, id, execute = () => "paid", options = {}) {
  const conversation = openConversation(policy, { tools: ["pay"], store, id, ...options });
  return (await conversation.runStep([{ tool: "pay", args: { invoice: "A-1" } }], execute)).results[0];
}

/** Begins a call and never finishes it, as a process that dies does. */
async function abandon(policy, store, id) {
  const step = await openConversation(policy, { tools: ["pay"], store, id }).step([
    { tool: "pay", args: { invoice: "A-1" } },
  ]);
  return { step, ...(await step.begin(0)) };
}

const backends = [
  { name: "memory", skip: false, open: async () => memoryStore() },
  ...databases.map(({ name, skip, create }) => ({ name, skip, open: async () => openStore(await create()) })),
];

for (const { name, skip, open } of backends) {
  describe.skipIf(skip)(`looking after a store: ${name}`, () => {
    it("lists the calls that threw or never came back, and no others", async () => {
      const store = await open();
      await pay(ONCE, store, "fine");
      await pay(ONCE, store, "failed", () => Promise.reject(new ToolFailure("Declined.")));
      await pay(ONCE, store, "threw", timesOut, { clock: () => 1000 });
      const { idempotencyKey } = await abandon(ONCE, store, "crashed");
      expect(await listUnknownCalls(store)).toMatchObject([
        { conversation: "threw", tool: "pay", args: { invoice: "A-1" }, admittedAt: new Date(1000) },
        { conversation: "crashed", idempotencyKey },
      ]);
    });

    it.each([
      ["threw", { thrown: new Error("Not found.") }],
      ["was flagged", { output: "Not found.", isError: true }],
      ["looks like an error", { output: { error: "Not found." } }],
    ])("takes a call that %s and holds no quota as over, and keeps its ban", async (_, ending) => {
      const store = await open();
      const policy = definePolicy({ version: 1, rules: { ban: { tools: "pay", notAfter: "read" } } });
      const conversation = openConversation(policy, { tools: ["pay", "read"], store, id: "a" });
      const step = await conversation.step([{ tool: "read" }, { tool: "read" }]);
      for (const position of [0, 1]) await step.begin(position);
      await step.finish(0, ending);
      expect(await listUnknownCalls(store)).toHaveLength(1);
      await step.end();
      expect([(await listUnknownCalls(store)).length, await store.expire(later())]).toEqual([1, 0]);
      await step.finish(1, ending);
      expect(await listUnknownCalls(store)).toEqual([]);
      expect((await conversation.runStep([{ tool: "pay" }], () => "paid")).results[0].status).toBe("refused");
      expect(await store.expire(later())).toBe(1);
    });

    describe.each([
      ["threw", (store) => pay(ONCE_FOR_ALL, store, "a", timesOut)],
      ["never came back", (store) => abandon(ONCE_FOR_ALL, store, "a")],
    ])("a call that %s", (_, leaveUnknown) => {
      it.each([
        ["failed", "succeeded"],
        ["succeeded", "refused"],
      ])("is settled once as %s, and the next call has then %s", async (outcome, next) => {
        const store = await open();
        await leaveUnknown(store);
        expect((await pay(ONCE_FOR_ALL, store, "b")).status).toBe("refused");
        const [call] = await listUnknownCalls(store);
        const settle = (as) => settleUnknownCall(ONCE_FOR_ALL, store, call, as);
        expect((await Promise.all([settle(outcome), settle(outcome)])).sort()).toEqual([false, true]);
        expect(await listUnknownCalls(store)).toEqual([]);
        expect((await pay(ONCE_FOR_ALL, store, "b")).status).toBe(next);
        expect(await settle("failed")).toBe(false);
        expect((await pay(ONCE_FOR_ALL, store, "a")).status).toBe("refused");
      });
    });

    it("expires a conversation's own limits, but no shared limit and no unknown call", async () => {
      const store = await open();
      await pay(ONCE, store, "old");
      await pay(ONCE, store, "unknown", timesOut);
      await pay(ONCE_FOR_ALL, store, "spender");
      expect(await store.expire(new Date(0))).toBe(0);
      expect(await store.expire(later())).toBe(2);
      expect((await pay(ONCE, store, "old")).status).toBe("succeeded");
      expect((await pay(ONCE, store, "unknown")).status).toBe("refused");
      expect((await pay(ONCE_FOR_ALL, store, "spender")).status).toBe("refused");
    });
  });
}

it("a claim reads and writes no more after 3,000 calls than after 10", async () => {
  const inner = memoryStore();
  let bytes = 0;
  const count = (value) => {
    bytes += JSON.stringify(value)?.length ?? 0;
    return value;
  };
  const store = { transact: (work) => inner.transact((read) => count(work((...entry) => count(read(...entry))))) };
  const policy = definePolicy({
    version: 1,
    name: "payments",
    rules: {
      own: { tools: "pay", limit: 1e6 },
      daily: { tools: "pay", limit: { max: 1e6, scope: "shared", within: "1d" } },
    },
  });
  const costs = [];
  for (let call = 0; call <= 3000; call++) {
    bytes = 0;
    expect((await pay(policy, store, "a", undefined, { clock: () => 1e12 + call * 1000 })).status).toBe("succeeded");
    costs.push(bytes);
  }
  expect(Math.max(...costs.slice(-100))).toBeLessThan(Math.max(...costs.slice(0, 10)) * 1.5);
});

describe.skipIf(noPostgres)("with PostgreSQL down (needs TOOLRAIL_TEST_POSTGRES_URL)", () => {
  it("refuses with a reason, tells the listener why, spends nothing, and works when it is back", async () => {
    const database = await databaseProxy(await scratchSchema());
    const events = [];
    const onDecision = (event) => events.push(event);
    const conversation = openConversation(policyWith(2), {
      tools: ["pay"],
      store: openStore(database.url),
      id: "a",
      onDecision,
    });
    const execute = vi.fn(() => "paid");
    const attempt = async () => (await conversation.runStep([{ tool: "pay", args: {} }], execute)).results[0];
    await attempt();

    await database.stop();
    const refusal = await attempt();
    expect(refusal).toMatchObject({ status: "refused", decision: { rules: ["store.unavailable"] } });
    expect(refusal.text).toMatch(/store.*unavailable/);
    expect(refusal.text).not.toContain("127.0.0.1");
    expect(events.find(({ type }) => type === "error").message).toContain("The PostgreSQL store cannot be used");
    expect(execute).toHaveBeenCalledTimes(1);

    await database.restore();
    expect((await attempt()).status).toBe("succeeded");
    expect((await attempt()).decision.rules).toEqual(["cap"]);
  });

  it("still returns the result of a call that was running, and keeps it spent", async () => {
    const database = await databaseProxy(await scratchSchema());
    const store = openStore(database.url);
    const execute = () => database.stop().then(() => "paid");
    expect(await pay(ONCE, store, "a", execute, { onDecision() {} })).toMatchObject({
      status: "succeeded",
      text: "paid",
    });
    await database.restore();
    expect(await listUnknownCalls(store)).toHaveLength(1);
    expect((await pay(ONCE, store, "a")).status).toBe("refused");
  });
});
