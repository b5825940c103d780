import { RunnableLambda } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { createAgent } from "langchain";
import { memoryStore } from "toolrail";
import { answerApprovals, guardTools, readOutcome, toolrailMiddleware } from "toolrail/langchain";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { ScriptedModel } from "../../../examples/shared/scripted-model.ts";
import {
  ASK,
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
const payCall = { type: "tool_call", name: "pay", args: a, id: "x" };

function guarded(rules, options) {
  const policy = policyOf({ rules });
  const { tools, ran } = shop();
  return { policy, ran, tools: guardTools(policy, tools, options) };
}

/** An agent with the guarded tools and `delegate`, which runs a subagent that has them too. */
function team(rules, script, subScript, { checkpointer = new MemorySaver(), subRail = false, store } = {}) {
  const { policy, tools, ran } = guarded(rules);
  const subagent = createAgent({
    model: new ScriptedModel(subScript),
    tools,
    middleware: subRail ? [toolrailMiddleware(policy, { store })] : [],
  });
  const delegate = tool(async () => (await subagent.invoke(say())).messages.at(-1).text, {
    name: "delegate",
    schema: z.object({}),
  });
  const middleware = [toolrailMiddleware(policy, { store })];
  return {
    ran,
    agent: createAgent({
      model: new ScriptedModel(script),
      tools: [...tools, delegate],
      middleware,
      checkpointer: checkpointer ?? undefined,
    }),
  };
}

describe("outside a conversation", () => {
  it("a guarded tool refuses by every way in", async () => {
    const {
      tools: [, pay],
      ran,
    } = guarded({});
    expect(await pay.invoke(payCall)).toMatchObject({ status: "error", tool_call_id: "x" });
    for (const run of [
      () => pay.invoke(a),
      () => pay.call(a),
      () => pay.func(a),
      () => pay.batch([a]),
      () => pay.stream(a),
      () => pay.withConfig({}).invoke(a),
    ]) {
      await expect(run()).rejects.toThrow(/no conversation/);
    }
    expect(ran).toEqual([]);
  });

  it("so does a runnable that was made a tool", async () => {
    const ran = [];
    const made = RunnableLambda.from(({ id }) => ran.push(id)).asTool({ name: "pay", schema: z.looseObject({}) });
    const [pay] = guardTools(policyOf({}), [made]);
    for (const run of [
      () => pay.invoke(a),
      () => pay.batch([a]),
      () => pay.stream(a),
      () => pay.withConfig({}).invoke(a),
      () => pay.withRetry({ stopAfterAttempt: 1 }).invoke(a),
    ]) {
      await expect(run()).rejects.toThrow(/no conversation/);
    }
    await pay.batch([a], thread());
    expect(ran).toEqual(["a"]);
  });

  it("so does work that outlives the call that started it", async () => {
    const { policy, tools, ran } = guarded(PAY_ONCE);
    const gate = {};
    gate.promise = new Promise((resolve) => Object.assign(gate, { resolve }));
    let late = Promise.resolve();
    const start = tool(
      () => {
        late = gate.promise.then(() => tools[1].invoke(a));
      },
      { name: "start", schema: z.object({}) },
    );
    const model = new ScriptedModel([call("start"), "Done."]);
    await createAgent({ model, tools: [...tools, start], middleware: [toolrailMiddleware(policy)] }).invoke(say());
    gate.resolve();
    await expect(late).rejects.toThrow(/no conversation/);
    expect(ran).toEqual([]);
  });
});

describe("with no middleware", () => {
  it("the thread is the conversation, and a batch is one step", async () => {
    const { tools, ran } = guarded({ ...LOOK_FIRST, ...PAY_ONCE }, { store: memoryStore() });
    const model = new ScriptedModel([[call("look", a), call("pay", a)], [call("pay", a), call("pay", a)], "Done."]);
    expect(statuses(await createAgent({ model, tools }).invoke(say(), thread()))).toEqual([
      "success",
      "error",
      "success",
      "error",
    ]);
    await expect(tools[1].invoke(a, thread())).rejects.toThrow();
    expect(ran).toEqual(["look a", "pay a"]);
  });

  it.each([
    ["look", "pay"],
    ["pay", "look"],
    ["pay", "look", "pay"],
  ])(
    "a ToolNode, which runs a batch in one task, takes an approval and runs no sibling twice: %s %s",
    async (...names) => {
      const { tools, ran } = guarded(ASK);
      const model = new ScriptedModel([names.map((name) => call(name))]);
      const graph = new StateGraph(MessagesAnnotation)
        .addNode("model", async ({ messages }) => ({ messages: await model.invoke(messages) }))
        .addNode("tools", new ToolNode(tools))
        .addEdge(START, "model")
        .addEdge("model", "tools")
        .compile({ checkpointer: new MemorySaver() });
      const asked = await graph.invoke(say(), thread());
      const answers = readOutcome(asked).requests.map(({ id }) => ({ id, approved: true }));
      expect(statuses(await graph.invoke(answerApprovals(asked, answers), thread()))).toEqual(
        names.map(() => "success"),
      );
      expect(ran.toSorted()).toEqual(names.toSorted());
    },
  );

  it("a batch is one step in a hand-written node that runs its calls one by one", async () => {
    const { tools, ran } = guarded(LOOK_FIRST);
    const model = new ScriptedModel([[call("look", a), call("pay", a)], call("pay", a)]);
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("model", async ({ messages }) => ({ messages: await model.invoke(messages) }))
      .addNode("tools", async ({ messages }) => {
        const outputs = [];
        for (const each of messages.at(-1).tool_calls)
          outputs.push(await tools.find(({ name }) => name === each.name).invoke(each));
        return { messages: outputs };
      })
      .addEdge(START, "model")
      .addEdge("model", "tools")
      .compile();
    expect(statuses(await graph.invoke(say(), thread()))).toEqual(["success", "error"]);
    await graph.invoke(say(), thread());
    expect(ran).toEqual(["look a", "pay a"]);
  });

  it("an approval needs a store beside a durable checkpointer, and the developer is told", async () => {
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    const start = (options) =>
      createAgent({
        model: new ScriptedModel([call("pay", a), "Done."]),
        tools: guarded(ASK, options).tools,
        checkpointer: new (class OnDisk extends MemorySaver {})(),
      }).invoke(say(), thread());
    expect(results(await start())[0].text).toMatch(/after a crash.*ask can't be enforced/);
    expect(warn.mock.calls.map(([text]) => text)).toEqual([expect.stringContaining("Give toolrail a `store`")]);
    expect(readOutcome(await start({ store: memoryStore() })).status).toBe("waiting");
    warn.mockRestore();
  });

  it("a prerequisite needs no store", async () => {
    const {
      tools: [look, pay],
    } = guarded(LOOK_FIRST);
    await expect(pay.invoke(a, thread())).rejects.toThrow('look({"id":"a"})');
    await look.invoke(a, thread());
    expect(await pay.invoke(a, thread())).toBe("pay done");
  });

  it("a limit needs one, and a rule about turns needs the middleware", async () => {
    await expect(guarded(PAY_ONCE).tools[1].invoke(a, thread())).rejects.toThrow(/pay-once.*store/s);
    const eachTurn = { once: { tools: "pay", limit: { max: 1, scope: "turn" } } };
    await expect(guarded(eachTurn).tools[1].invoke(a, thread())).rejects.toThrow(/once.*unenforced/s);
  });
});

describe("beside the middleware", () => {
  it("a call is judged and counted once", async () => {
    const { policy, tools, ran } = guarded({ twice: { tools: "pay", limit: 2 } });
    const verdicts = [];
    const middleware = [
      toolrailMiddleware(policy, { onDecision: (event) => event.type === "call" && verdicts.push(event.verdict) }),
    ];
    const model = new ScriptedModel([call("pay"), call("pay"), call("pay"), "Done."]);
    await createAgent({ model, tools: guardTools(policy, tools), middleware }).invoke(say());
    expect([ran, verdicts]).toEqual([
      ["pay", "pay"],
      ["allow", "allow", "refuse"],
    ]);
  });

  it("a direct call shares its store, and two stores are an error", async () => {
    const store = memoryStore();
    const { policy, tools, ran } = guarded(PAY_ONCE, { store });
    const agent = (options) =>
      createAgent({
        model: new ScriptedModel([call("pay"), "Done."]),
        tools,
        checkpointer: new MemorySaver(),
        middleware: [toolrailMiddleware(policy, options)],
      });
    await agent({ store }).invoke(say(), thread("agent first"));
    await expect(tools[1].invoke(a, thread("agent first"))).rejects.toThrow();
    await tools[1].invoke(a, thread("direct first"));
    await agent({ store }).invoke(say(), thread("direct first"));
    expect(ran).toEqual(["pay", "pay a"]);
    await expect(agent({}).invoke(say(), thread())).rejects.toThrow(/same `store`/);
  });
});

describe.each([
  ["with a thread", {}, thread()],
  ["with none", { checkpointer: null }, {}],
])("a subagent, %s,", (_name, setup, config) => {
  it("is held to its caller's rules, and gives it evidence", async () => {
    const { agent, ran } = team(
      LOOK_FIRST,
      [call("delegate"), call("pay", a), "Done."],
      [[call("look", a), call("pay", a)], "Done."],
      setup,
    );
    await agent.invoke(say(), config);
    expect(ran).toEqual(["look a", "pay a"]);
  });

  it.each([false, true])("shares its caller's limit (own middleware: %s)", async (subRail) => {
    const script = [call("delegate"), call("pay", { id: "b" }), call("delegate"), "Done."];
    const subScript = [call("look", a), call("pay", a), "Done.", call("look", a), call("pay", a), "Done."];
    const { agent, ran } = team({ ...LOOK_FIRST, ...PAY_ONCE }, [call("look", { id: "b" }), ...script], subScript, {
      ...setup,
      subRail,
      store: subRail ? memoryStore() : undefined,
    });
    expect(readOutcome(await agent.invoke(say(), config)).status).toBe("final");
    expect(ran).toEqual(["look b", "look a", "pay a", "look a"]);
  });

  it("can't spend a turn's quota again", async () => {
    const rules = { once: { tools: "pay", limit: { max: 1, scope: "turn" } } };
    const { agent, ran } = team(
      rules,
      [call("pay"), call("delegate"), call("pay"), "Done."],
      [call("pay", a), "Done."],
      setup,
    );
    await agent.invoke(say(), config);
    expect(ran).toEqual(["pay"]);
  });
});

it.each([
  ["a turn's limit", { limit: { max: 1, scope: "turn" } }, "pay"],
  ["the wait for the user", { after: { tool: "look", earlierTurn: true } }, "look"],
])("lets no subagent's turn end %s in a store that they share", async (_name, rule, first) => {
  const options = { store: memoryStore() };
  const subagent = agentWith({}, ["Hi."], { options, checkpointer: undefined }).agent;
  const delegate = { run: async () => (await subagent.invoke(say())).messages.at(-1).text };
  const { agent, ran } = agentWith(
    { rules: { rule: { tools: "pay", ...rule } } },
    [call(first), call("delegate"), call("pay"), "Done."],
    { options, checkpointer: undefined, tools: { delegate } },
  );
  expect(statuses(await agent.invoke(say(), thread()))).toEqual(["success", "success", "error"]);
  expect(ran).toEqual([first, "delegate"]);
});

it("asks for a subagent's call to be approved", async () => {
  const { agent, ran } = team(ASK, [call("delegate"), "Done."], [[call("look"), call("pay", a)], "Paid."]);
  const asked = await agent.invoke(say(), thread());
  const [request] = readOutcome(asked).requests;
  expect([request.args, ran]).toEqual([a, ["look"]]);
  const result = await agent.invoke(answerApprovals(asked, [{ id: request.id, approved: true }]), thread());
  expect([ran, results(result)[0].text]).toEqual([["look", "pay a"], "Paid."]);
});
