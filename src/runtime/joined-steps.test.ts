import { describe, expect, it } from "vitest";
import { definePolicy, memoryStore, openConversation } from "../index.ts";

/** Each operation opens the conversation anew, as a process for each event would. */
function setUp(rules) {
  const [policy, store, events] = [definePolicy({ version: 1, rules }), memoryStore(), []];
  const options = {
    tools: ["look", "pay", "secret", "wipe"],
    store,
    id: "c",
    onDecision: (event) => events.push(event),
  };
  const steps = () => openConversation(policy, options).joinedSteps;
  let count = 0;
  async function begin(agent, tool) {
    const ref = `call-${count++}`;
    return { ref, ...(await steps().begin(agent, { tool, ref })) };
  }
  async function run(agent, tool, output = "ok") {
    const { ref, verdict, rules } = await begin(agent, tool);
    if (verdict !== "refuse") await steps().finish(agent, ref, () => ({ output }));
    return verdict === "refuse" ? rules.join() : verdict;
  }
  return { steps, begin, run, events };
}

describe.each([null, "helper"])("the calls of agent %s, shown one at a time", (agent) => {
  const other = agent ? null : "helper";

  it("unlock nothing until their step has ended, and count at once", async () => {
    const { steps, run } = setUp({ first: { tools: "pay", after: "look" }, once: { tools: "pay", limit: 1 } });
    expect([await run(agent, "look"), await run(agent, "pay")]).toEqual(["allow", "first"]);
    await steps().end(agent);
    expect([await run(agent, "pay"), await run(agent, "pay"), await run(other, "pay")]).toEqual([
      "allow",
      "once",
      "once",
    ]);
  });

  it("count as unfinished until then, even if one has failed", async () => {
    const { steps, begin } = setUp({ once: { tools: "pay", limit: { max: 1, count: "successes" } } });
    await steps().finish(agent, (await begin(agent, "pay")).ref, () => ({ output: "no", failed: true }));
    expect((await begin(agent, "pay")).rules).toEqual(["once"]);
    await steps().end(agent);
    expect((await begin(agent, "pay")).verdict).toBe("allow");
  });

  it.each([
    ["evidence", { tools: "pay", after: "look" }],
    ["a lifted ban", { tools: "pay", notAfter: { tool: "secret", until: "look" } }],
  ])("are not permitted by %s from another agent that came after they were written", async (_, rule) => {
    const { steps, run } = setUp({ rule });
    await run(agent, "secret");
    await steps().end(agent);
    await run(agent, "wipe");
    await run(other, "look");
    await steps().end(other);
    expect([await run(agent, "pay"), await run(agent, "wipe")]).toEqual(["call.declined", "allow"]);
    await steps().end(agent);
    expect(await run(agent, "pay")).toBe("allow");
  });

  it("are refused by another agent's newer result", async () => {
    const { steps, run } = setUp({ green: { tools: "pay", after: { tool: "look", where: "prior.text == 'ok'" } } });
    await run(agent, "look");
    await steps().end(agent);
    await run(agent, "wipe");
    await run(other, "look", "red");
    await steps().end(other);
    expect(await run(agent, "pay")).toBe("green");
  });

  it("hold quota while a person is asked, and give it back only if they are known not to have run", async () => {
    const { steps, begin, events } = setUp({
      ask: { tools: "pay", approve: true },
      once: { tools: ["pay", "wipe"], limit: 1 },
    });
    const asked = await begin(agent, "pay");
    expect([asked.verdict, (await begin(agent, "wipe")).rules]).toEqual(["ask", ["once"]]);
    expect(events[1]).toMatchObject({ verdict: "allow", approved: true, assumed: true });
    await steps().end(agent, new Set([asked.ref]));
    expect((await begin(agent, "pay")).message).toContain("A person rejected this call");
    const denied = await begin(agent, "wipe");
    await steps().end(agent, new Set([denied.ref]));
    expect([denied.verdict, (await begin(agent, "wipe")).verdict]).toEqual(["allow", "allow"]);
    await steps().end(agent);
    expect((await begin(agent, "wipe")).rules).toEqual(["once"]);
  });
});

it("takes a killed subagent's call as running until its step is ended", async () => {
  const { steps, begin, run } = setUp({ fresh: { tools: "pay", after: { tool: "look", until: "wipe" } } });
  const lookAndPay = async () => {
    await run(null, "look");
    await steps().end(null);
    const verdict = await run(null, "pay");
    await steps().end(null);
    return verdict;
  };
  await begin("helper", "wipe");
  expect(await lookAndPay()).toBe("fresh");
  await steps().endSubagents();
  expect(await lookAndPay()).toBe("allow");
});
