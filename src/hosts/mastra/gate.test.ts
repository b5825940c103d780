import { createSignal } from "@mastra/core/agent";
import { createDurableAgent } from "@mastra/core/agent/durable";
import { MockMemory } from "@mastra/core/memory";
import { ToolSearchProcessor } from "@mastra/core/processors";
import { RequestContext } from "@mastra/core/request-context";
import { createTool } from "@mastra/core/tools";
import { CompositeVoice, DefaultVoice } from "@mastra/core/voice";
import { memoryStore, ToolFailure } from "toolrail";
import { guardAgent, idempotencyKey, readOutcome, readThoughts } from "toolrail/mastra";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../../../examples/ai-sdk/scripted-model.ts";
import {
  agentWith,
  call,
  finished,
  LOOK_FIRST,
  look,
  PAY_ONCE,
  pay,
  plainAgent,
  policyOf,
  resultsIn,
  shop,
  thread,
} from "../../../test/support/mastra-agent.ts";

const twice = [[pay], [pay], "Done."];

describe("what one run is given", () => {
  it.each([
    ["hooks", { hooks: { beforeToolCall: () => {}, afterToolCall: () => {} } }],
    ["processors", { inputProcessors: [], outputProcessors: [] }],
    ["prepareStep", { prepareStep: ({ tools }) => ({ tools: { ...tools } }) }],
    ["a model", { model: scriptedModel(twice) }],
    ["a model for each step", { prepareStep: ((model) => () => ({ model }))(scriptedModel(twice)) }],
    ["stopWhen", { stopWhen: () => false }],
    ["untilIdle", { untilIdle: true }],
  ])("leaves the gate on: %s", async (_, options) => {
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, twice);
    const { result } = await finished(agent.stream("Pay.", { ...thread(), ...options }));
    expect([ran, await result.text]).toEqual([["pay a"], "Done."]);
  });

  it.each([
    ["a toolset", (tools) => ({ toolsets: { more: tools } })],
    ["prepareStep", (tools) => ({ prepareStep: () => ({ tools }) })],
  ])("is gated when it replaces a tool: %s", async (_, give) => {
    const [{ agent }, other] = [agentWith({ rules: PAY_ONCE }, twice), shop()];
    await agent.generate("Pay.", give(other.tools));
    expect(other.ran).toEqual(["pay a"]);
  });

  it("judges once a tool that a processor wraps, and judges anew one that it swaps in", async () => {
    const wrap = ({ tools }) => ({
      tools: { ...tools, pay: { ...tools.pay, execute: (...args) => tools.pay.execute(...args) } },
    });
    const wrapped = agentWith({ rules: PAY_ONCE }, twice);
    await wrapped.agent.generate("Pay.", { prepareStep: wrap });
    const swapped = agentWith({ rules: PAY_ONCE }, [[look], [look], "Done."]);
    await swapped.agent.generate("Pay.", { prepareStep: ({ tools }) => ({ tools: { ...tools, look: tools.pay } }) });
    expect([wrapped.ran, swapped.ran]).toEqual([["pay a"], ["pay a"]]);
  });

  it("takes no evidence from a hook that answers in a tool's place, and judges a call as a hook leaves it", async () => {
    const skips = {
      beforeToolCall: ({ toolName }) => (toolName === "look" ? { proceed: false, output: "Fine." } : undefined),
    };
    const skipped = agentWith({ rules: LOOK_FIRST }, [[look], [pay], "Done."], { hooks: skips });
    await skipped.agent.generate("Pay.");
    const edits = {
      beforeToolCall: ({ toolName, input }) => void (toolName === "pay" && Object.assign(input, { id: "b" })),
    };
    const edited = agentWith({ rules: LOOK_FIRST }, [[look], [pay], "Done."], { hooks: edits });
    await edited.agent.generate("Pay.");
    expect([skipped.ran, edited.ran]).toEqual([[], ["look a"]]);
  });

  it("gates a tool that a search loads", async () => {
    const { tools, ran } = shop();
    const load = { tool: "load_tool", args: { toolName: "pay" } };
    const { agent } = plainAgent("a", [[load], ...twice], { inputProcessors: [new ToolSearchProcessor({ tools })] });
    await guardAgent(policyOf({ rules: PAY_ONCE }), agent, { otherTools: tools, store: memoryStore() }).generate(
      "Pay.",
      thread(),
    );
    expect(ran).toEqual(["pay a"]);
  });
});

describe("a call", () => {
  it("is judged as its schema leaves it, also when the model writes Mastra's own arguments", async () => {
    const rules = { "not-b": { tools: "pay", allow: "args.id != 'b'" } };
    const calls = [call("pay", "B"), call("pay", "B", { resumeData: {} }), call("pay", "A", { resumeData: {} })];
    const { agent, ran } = agentWith({ rules }, [calls, "Done."]);
    await agent.generate("Pay.");
    expect(ran).toEqual(["pay a"]);
  });

  it.each([
    ["its schema rejects it", {}, call("pay", 5), 1],
    [
      "it throws ToolFailure",
      { run: ({ id }) => (id === "x" ? Promise.reject(new ToolFailure("No.")) : "ok") },
      call("pay", "x"),
      1,
    ],
    ["it throws", { run: () => Promise.reject(new Error("Timeout.")) }, call("pay", "x"), 0],
    ["its output breaks its schema", { outputSchema: z.number() }, call("pay", "x"), 0],
  ])("gives its quota back only if nothing happened: %s", async (_, tool, first, later) => {
    const rules = { once: { tools: "pay", limit: { max: 1, count: "successes" } } };
    const { agent, ran } = agentWith({ rules }, [[first], [pay], "Done."], { tools: { pay: tool } });
    await agent.generate("Pay.");
    expect(ran.filter((each) => each === "pay a")).toHaveLength(later);
  });

  it("does not run by its tool's id, where that is not its name", async () => {
    const { agent, ran, model } = agentWith({ rules: LOOK_FIRST }, [[call("send")], "Done."], {
      tools: { pay: { id: "send" } },
    });
    await agent.generate("Pay.");
    expect([ran, resultsIn(model)]).toEqual([[], [expect.stringContaining("There is no such tool")]]);
  });

  it("has an idempotency key, and its thoughts can be read", async () => {
    const keys = [];
    const tools = { pay: { run: (_, context) => keys.push(idempotencyKey(context)) } };
    const think = { tool: "think", args: { thought: "Due." } };
    const { agent } = agentWith({ think: {} }, [[think], [pay, call("pay", "b")], "Done."], { tools });
    const result = await agent.generate("Pay.", { ...thread(), activeTools: ["pay"] });
    expect([new Set(keys).size, keys[0]]).toEqual([2, expect.stringMatching(/^t:/)]);
    expect(await readThoughts(result)).toMatchObject([{ text: "Due." }]);
    expect(() => idempotencyKey({})).toThrow("in a run that toolrail guards");
  });

  it("is mended, and the lookup counts as no step", async () => {
    const { agent, ran, model } = agentWith({ readOnly: "look", rules: LOOK_FIRST }, [[pay], [pay], "Done."]);
    const result = await agent.generate("Pay.", { maxSteps: 3 });
    expect([ran, result.text]).toEqual([["look a", "pay a"], "Done."]);
    expect(resultsIn(model)[0]).toContain('look({"id":"a"}) returned: look done');
    const looping = agentWith({ readOnly: "look" }, () => [look]);
    expect(readOutcome(await looping.agent.generate("Look.", { maxSteps: 3 }))).toEqual({ status: "unfinished" });
    expect(looping.ran).toHaveLength(3);
  });
});

describe("a conversation", () => {
  it("is a thread, whose limits hold across turns and runs side by side", async () => {
    const reply = ({ prompt }) => (prompt.at(-1).role === "user" ? [pay] : "Done.");
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, reply, { memory: new MockMemory() });
    await Promise.all(["t", "t", "u"].map((id) => agent.generate("Pay.", thread(id))));
    await agent.generate("Again.", thread("t"));
    expect(ran).toHaveLength(2);
  });

  it("keeps evidence across turns with no store, and reads the request's context", async () => {
    const rules = { ...LOOK_FIRST, verified: { tools: "pay", allow: "context.verified" } };
    const script = [[look], [pay], "Sign in.", [pay], "Done."];
    const { agent, ran } = agentWith({ rules }, script, { options: { store: undefined }, memory: new MockMemory() });
    await agent.generate("Pay.", thread());
    await agent.generate("Now.", { ...thread(), requestContext: new RequestContext([["verified", true]]) });
    expect(ran).toEqual(["look a", "pay a"]);
  });

  it("loses the evidence of an answer that is regenerated", async () => {
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, [[look], "Seen.", [pay], "Done."]);
    for (const _ of [1, 2]) await agent.generate([{ role: "user", content: "Pay." }], thread());
    expect(ran).toEqual(["look a"]);
  });

  it("has a new turn with each message of a person, and with no notification", async () => {
    const rules = { once: { tools: "pay", limit: { max: 1, scope: "turn" } } };
    const { agent, ran } = agentWith(
      { rules },
      Array(3)
        .fill([[pay], "Done."])
        .flat(),
      { memory: new MockMemory() },
    );
    await agent.generate("Pay.", thread());
    await agent.generate(createSignal({ type: "notification", contents: "Pay." }), thread());
    expect(ran).toHaveLength(1);
    await agent.generate(createSignal({ type: "user", contents: "Again." }), thread());
    expect(ran).toHaveLength(2);
  });

  it("is that of the agent's stored versions too", async () => {
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, twice);
    await agent.__fork().generate("Pay.");
    expect(ran).toEqual(["pay a"]);
  });

  it("leaves other agents alone", async () => {
    agentWith({ rules: PAY_ONCE }, []);
    const { tools, ran } = shop();
    await plainAgent("free", twice, { tools }).agent.generate("Pay.");
    expect(ran).toHaveLength(2);
  });
});

describe("set-up", () => {
  const history = ["user", "assistant", "user"].map((role) => ({ role, content: "Hi." }));
  const clientTools = { sign: createTool({ id: "sign", description: "Sign.", inputSchema: z.object({}) }) };
  const noStore = { options: { store: undefined } };

  it.each([
    ["a misspelt tool", { once: { tools: "pai", limit: 1 } }, {}, (agent) => agent.generate("Pay."), /pai.*pay/s],
    ["a thread with no store", PAY_ONCE, noStore, (agent) => agent.generate("Pay.", thread()), /needs|`store`/],
    ["a history with no thread", PAY_ONCE, {}, (agent) => agent.generate(history), /earlier turns/],
    [
      "a client's tool",
      { once: { tools: "sign", limit: 1 } },
      {},
      (agent) => agent.generate("Pay.", { clientTools }),
      /no `execute`/,
    ],
    [
      "a think tool of its own",
      { t: { tools: "pay", think: true } },
      { tools: { think: {} } },
      (agent) => agent.generate("Pay."),
      /one of its own/,
    ],
    ["a network", PAY_ONCE, {}, (agent) => agent.network("Pay."), /network\(\)/],
    [
      "another agent's network",
      PAY_ONCE,
      {},
      (agent) => plainAgent("router", [], { agents: { agent } }).agent.network("Pay."),
      /network\(\)/,
    ],
    ["the legacy loop", PAY_ONCE, {}, (agent) => agent.generateLegacy("Pay."), /generateLegacy\(\)/],
    ["a durable agent", PAY_ONCE, {}, (agent) => finished(createDurableAgent({ agent }).stream("Pay.")), /durable/],
  ])("stops at %s", async (_, rules, config, run, message) => {
    const { agent, model, ran } = agentWith({ rules }, twice, config);
    await expect(run(agent)).rejects.toThrow(message);
    expect([model.requests, ran]).toEqual([[], []]);
  });

  it("stops at a tool that a later step hands to the client", async () => {
    const prepareStep = ({ tools, stepNumber }) =>
      stepNumber === 0 ? {} : { tools: { ...tools, pay: { ...tools.pay, execute: undefined } } };
    const { agent } = agentWith({ rules: PAY_ONCE }, twice);
    await expect(agent.generate("Pay.", { prepareStep })).rejects.toThrow("no `execute`");
  });

  it("stops at a voice that runs tools, and at no other", async () => {
    class Realtime extends DefaultVoice {
      addTools() {}
    }
    for (const voice of [new Realtime(), new CompositeVoice({ realtime: new Realtime() })])
      expect(() => agentWith({}, [], { voice })).toThrow("realtime voice");
    const late = agentWith({}, [], { voice: new Realtime(), instructions: () => "Be brief." });
    await expect(late.agent.getVoice()).rejects.toThrow("realtime voice");
    const voice = new CompositeVoice({ output: new DefaultVoice() });
    expect(await agentWith({}, [], { voice }).agent.getVoice()).toBe(voice);
  });

  it("takes only a plain agent that has no policy", () => {
    const [{ agent }, policy] = [agentWith({}, []), policyOf({})];
    expect(() => guardAgent(policy, agent)).toThrow("guarded already");
    expect(() => guardAgent(policy, {})).toThrow("takes an Agent");
    expect(() => guardAgent(policy, createDurableAgent(plainAgent("d", [])))).toThrow("of its own");
  });

  it("stops where a private method has gone", () => {
    class Renamed {
      wrapToolsWithHooks() {}
    }
    expect(() => guardAgent(policyOf({}), new Renamed())).toThrow("This one has no generate()");
  });
});
