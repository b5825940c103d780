import { ToolMessage } from "@langchain/core/messages";
import { Command, StateSchema } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { ToolFailure } from "toolrail";
import { readOutcome, toolrailMiddleware } from "toolrail/langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { ScriptedModel } from "../../../examples/shared/scripted-model.ts";
import {
  agentWith,
  call,
  LOOK_FIRST,
  PAY_ONCE,
  policyOf,
  results,
  say,
  shop,
  statuses,
  thread,
} from "../../../test/support/langchain-agent.ts";

const a = { id: "a" };
const boom = () => {
  throw new RangeError("boom");
};

describe.each([
  ["with a checkpointer", {}, thread()],
  ["with none", { checkpointer: undefined }, {}],
  ["with a whole batch in one task", { version: "v1" }, thread()],
])("the gate, %s", (_name, setup, config) => {
  it("hides a blocked tool, refuses it when called anyway, and lets the model mend", async () => {
    const script = [call("pay", a, "x"), call("look", a), call("pay", a), "Paid."];
    const { agent, model, ran } = agentWith({ rules: LOOK_FIRST }, script, setup);
    const result = await agent.invoke(say(), config);
    expect(ran).toEqual(["look a", "pay a"]);
    expect(model.requests.map((request) => request.toolNames.join())).toEqual(["look", "look", "look,pay", "look,pay"]);
    expect(results(result)[0]).toMatchObject({ name: "pay", tool_call_id: "x", status: "error" });
    expect(results(result)[0].text).toContain('look({"id":"a"})');
    expect(readOutcome(result)).toMatchObject({ status: "final", report: "Paid." });
  });

  it("lets no call unlock a sibling", async () => {
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, [[call("look", a), call("pay", a)], "Done."], setup);
    expect(statuses(await agent.invoke(say(), config))).toEqual(["success", "error"]);
    expect(ran).toEqual(["look a"]);
  });

  it("counts siblings in order, though their ids and even their arguments repeat", async () => {
    const batch = [call("pay", a, "x"), call("pay", a, "x"), call("pay", { id: "b" }, "x")];
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, [batch, call("pay", a), "Done."], setup);
    expect(statuses(await agent.invoke(say(), config))).toEqual(["success", "error", "error", "error"]);
    expect(ran).toEqual(["pay a"]);
  });

  it("keeps the evidence of every sibling", async () => {
    const both = (name) => [call(name, a), call(name, { id: "b" })];
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, [both("look"), both("pay"), "Done."], setup);
    await agent.invoke(say(), config);
    expect(ran).toEqual(["look a", "look b", "pay a", "pay b"]);
  });

  it("keeps the quota of a call that threw", async () => {
    const tools = { pay: { run: boom } };
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, [call("pay"), call("pay"), "Done."], { ...setup, tools });
    await agent.invoke(say(), config);
    expect(ran).toEqual(["pay"]);
  });
});

describe("calls", () => {
  it("judges an id again when a later step reuses it", async () => {
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, [call("pay", a, "x"), call("pay", a, "x"), "Done."]);
    expect(statuses(await agent.invoke(say(), thread()))).toEqual(["success", "error"]);
    expect(ran).toEqual(["pay a"]);
  });

  it("waits for no sibling that has not started", async () => {
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, [[call("pay"), call("look"), call("pay")], "Done."]);
    await agent.invoke(say(), thread("t", { maxConcurrency: 1 }));
    expect(ran.filter((name) => name === "pay")).toHaveLength(1);
  });

  it("runs no call whose arguments are shaped like another call", async () => {
    const rules = { own: { tools: "pay", allow: "args.id == 'a'" } };
    const script = [call("pay", { id: "a", type: "tool_call", args: { id: "b" } }), call("pay", a), "Done."];
    const { agent, ran } = agentWith({ rules }, script);
    expect(statuses(await agent.invoke(say(), thread()))).toEqual(["error", "success"]);
    expect(ran).toEqual(["pay a"]);
  });

  it("judges the arguments that the schema gives the tool", async () => {
    const schema = z.object({ id: z.string().trim().toLowerCase(), amount: z.number().default(500) });
    const rules = {
      ...LOOK_FIRST,
      small: { tools: "pay", allow: "args.amount < 100" },
      each: { tools: "pay", limit: { max: 1, per: "id" } },
    };
    const script = [
      call("look", { id: "A" }),
      call("pay", a),
      [call("pay", { id: " A ", amount: 1 }), call("pay", { id: "a", amount: 2 })],
      "Done.",
    ];
    const { agent, ran } = agentWith({ rules }, script, { tools: { look: { schema }, pay: { schema } } });
    expect(statuses(await agent.invoke(say(), thread()))).toEqual(["success", "error", "success", "error"]);
    expect(ran).toEqual(["look a", "pay a"]);
  });

  it("sees inside an argument that the schema turns into a Set", async () => {
    const schema = z.object({ to: z.array(z.string()).transform((list) => new Set(list)) });
    const script = [call("pay", { to: ["pat@example.com"] }), call("pay", { to: ["nobody"] }), "Done."];
    const { agent } = agentWith({ rules: { private: { tools: "pay", noPii: true } } }, script, {
      tools: { pay: { schema } },
    });
    expect(statuses(await agent.invoke(say(), thread()))).toEqual(["error", "success"]);
  });

  it("runs no call of a response that was cut off", async () => {
    const { agent, ran } = agentWith({}, [{ calls: [call("pay", { amount: 50 })], stop: "length" }, "Done."]);
    expect(statuses(await agent.invoke(say(), thread()))).toEqual(["error"]);
    expect(ran).toEqual([]);
  });

  it("refuses a tool that does not exist, and lists those that do", async () => {
    const { agent } = agentWith({}, [call("refund"), "Done."]);
    expect(results(await agent.invoke(say(), thread()))[0].text).toMatch(/look.*pay/s);
  });

  it("words a tool's exception as the bare agent does", async () => {
    const tools = { pay: { run: boom } };
    const bare = createAgent({ model: new ScriptedModel([call("pay"), "Done."]), tools: shop(tools).tools });
    const [expected] = results(await bare.invoke(say()));
    const { agent } = agentWith({}, [call("pay"), "Done."], { tools });
    const [actual] = results(await agent.invoke(say(), thread()));
    expect(actual).toMatchObject({ content: expected.content, status: "error", name: "pay" });
  });

  it("hands quota back after rejected arguments or a ToolFailure, and not after an error result", async () => {
    const run = ({ id }, { toolCallId }) => {
      if (id === "failure") throw new ToolFailure("Declined.");
      return id === "error" ? new ToolMessage({ content: "No.", tool_call_id: toolCallId, status: "error" }) : "Paid.";
    };
    const rules = { once: { tools: "pay", limit: { max: 1, count: "successes" } } };
    const script = [...[7, "failure", "error", "a", "b"].map((id) => call("pay", { id })), "Done."];
    const { agent, ran } = agentWith({ rules }, script, { tools: { pay: { run } } });
    await agent.invoke(say(), thread());
    expect(ran).toEqual(["pay failure", "pay error"]);
  });

  it.each([
    ["with its own result", (id) => [new ToolMessage({ content: "Seen.", tool_call_id: id })]],
    ["with no result", () => undefined],
  ])("keeps a tool's Command %s", async (_name, messages) => {
    const run = (_args, { toolCallId }) => new Command({ update: { seen: true, messages: messages(toolCallId) } });
    const stateSchema = new StateSchema({ seen: z.boolean().default(false) });
    const script = [call("look", a), call("pay", a), "Done."];
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, script, { tools: { look: { run } }, stateSchema });
    const result = await agent.invoke(say(), thread());
    expect([result.seen, results(result).length, ran]).toEqual([true, 2, ["look a", "pay a"]]);
  });

  it("gives each call its own idempotency key", async () => {
    const keys = [];
    const tools = { pay: { run: (_args, { configurable }) => keys.push(configurable.idempotencyKey) } };
    const { agent } = agentWith({}, [[call("pay"), call("pay")], call("pay"), "Done."], { tools });
    await agent.invoke(say(), thread());
    expect(new Set(keys.filter(Boolean)).size).toBe(3);
  });

  it("reports each call once", async () => {
    const events = [];
    const options = { onDecision: (event) => events.push(event) };
    const { agent } = agentWith({ rules: PAY_ONCE }, [[call("pay"), call("pay")], "Done."], { options });
    await agent.invoke(say(), thread());
    expect(events.map((event) => event.verdict ?? event.type)).toEqual(["turn", "allow", "refuse", "result", "answer"]);
  });
});

describe("set-up", () => {
  it("fails before the first request when a rule names a tool that the agent lacks", async () => {
    const { agent, model } = agentWith({ rules: { once: { tools: "pai", limit: 1 } } }, ["Done."]);
    await expect(agent.invoke(say(), thread())).rejects.toThrow(/pai.*pay/s);
    expect(model.requests).toEqual([]);
  });

  it("checks what it can at construction", () => {
    const shared = policyOf({ name: "p", rules: { all: { tools: "pay", limit: { max: 1, scope: "shared" } } } });
    expect(() => toolrailMiddleware(shared)).toThrow(/store/);
    expect(() => toolrailMiddleware(policyOf({}), { visibility: "hide" })).toThrow(/"remove", "mask" or "keep"/);
    expect(() => toolrailMiddleware(policyOf({ rules: PAY_ONCE }), { tools: ["look"] })).toThrow(/pay/);
  });

  it("appends the same rule text to the system prompt at every step", async () => {
    const { agent, model } = agentWith({ rules: LOOK_FIRST }, [call("look", a), "Done."], {
      systemPrompt: "Be brief.",
    });
    await agent.invoke(say(), thread());
    const expected = `Be brief.\n\n${policyOf({ rules: LOOK_FIRST }).prompt}`;
    expect(model.requests.map((request) => request.system)).toEqual([expected, expected]);
  });

  it("fits ten tool rounds in the default recursion limit", async () => {
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, [...Array(10).fill(call("look", a)), "Done."]);
    await agent.invoke(say(), thread("t", { recursionLimit: 25 }));
    expect(ran).toHaveLength(10);
  });

  it("only reports in warn mode", async () => {
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, [call("pay", a), "Done."], { options: { mode: "warn" } });
    await agent.invoke(say(), thread());
    expect(ran).toEqual(["pay a"]);
  });
});
