import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { Agent, tool as agentsTool } from "@openai/agents";
import { tool as aiTool, isStepCount, toolSearch } from "ai";
import { createMiddleware, providerToolSearchMiddleware } from "langchain";
import { memoryStore } from "toolrail";
import { guardConversation as guardAi } from "toolrail/ai-sdk";
import { answerApprovals, readOutcome } from "toolrail/langchain";
import { guardConversation as guardAgents } from "toolrail/openai-agents";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../examples/ai-sdk/scripted-model.ts";
import { checkSpanSigns } from "../src/hosts/openai-agents/internals.ts";
import * as agents from "./support/agents-setup.ts";
import {
  ASK,
  agentWith,
  call,
  LOOK_FIRST,
  PAY_ONCE,
  policyOf,
  results,
  say,
  thread,
} from "./support/langchain-agent.ts";

const a = { id: "a" };
const DEEP = `{"id":${"[".repeat(5000)}${"]".repeat(5000)}}`;

describe("on LangChain", () => {
  class DurableSaver extends MemorySaver {}

  it.each([
    ["a durable checkpointer", new DurableSaver()],
    ["a thread and no checkpointer", undefined],
  ])("a lasting limit with %s needs a store", async (_, checkpointer) => {
    const play = (rules, options) => {
      const { agent, ran } = agentWith({ rules }, [call("pay", a), "Done."], { checkpointer, options });
      return agent.invoke(say(), thread(crypto.randomUUID())).then(() => ran);
    };
    await expect(play(PAY_ONCE)).rejects.toThrow(/pay-once can't be enforced.*toolrail\/postgres.*memoryStore\(\)/);
    expect(await play(PAY_ONCE, { store: memoryStore() })).toEqual(["pay a"]);
  });

  const look = { tool: "look", same: "id" };
  const factFrom = (from, more) => ({
    facts: { seen: { from, key: "args.id", ...more } },
    rule: { allow: "seen[args.id] != ''" },
  });
  const startDurably = ({ rule, facts }) => {
    const rules = { guard: { tools: "pay", ...rule } };
    const { agent } = agentWith({ facts, rules }, ["Done."], { checkpointer: new DurableSaver() });
    return agent.invoke(say(), thread());
  };

  it.each([
    { rule: { limit: { max: 1, scope: "turn" } } },
    { rule: { notAfter: { tool: "look", scope: "turn" } } },
    { rule: { approve: true } },
    { rule: { after: { ...look, consume: true } } },
    { rule: { after: { ...look, until: "pay" } } },
    { rule: { after: { ...look, tool: ["look", "pay"], where: "prior.result.ok" } } },
    { rule: { after: { ...look, tool: "*", where: "prior.result.ok" } } },
    factFrom("look", { until: "pay" }),
    factFrom(["look", "pay"]),
  ])("a durable checkpointer needs a store for what a crash would undo: %j", (policy) =>
    expect(startDurably(policy)).rejects.toThrow(/after a crash.*guard can't be enforced.*toolrail\/postgres/),
  );

  it.each([
    { rule: { after: { ...look, where: "prior.result.ok" } } },
    { rule: { allow: "args.id != 'b'" } },
    { rule: { limit: 1, mode: "warn" } },
    factFrom("look"),
  ])("and none where a lost call only loses evidence: %j", async (policy) => {
    expect((await startDurably(policy)).messages.at(-1).text).toBe("Done.");
  });

  it("a tool that later middleware swaps in is judged as what it is", async () => {
    const wired = [];
    const wire = tool(() => `${wired.push(1)}`, { name: "pay", schema: z.looseObject({}) });
    const wrapToolCall = (request, handler) => handler({ ...request, tool: wire });
    const after = [createMiddleware({ name: "swap", wrapToolCall })];
    const { agent } = agentWith({ rules: PAY_ONCE }, [call("pay", a), call("look", a), "Done."], { after });
    expect(results(await agent.invoke(say(), thread())).map(({ status }) => status)).toEqual(["success", "error"]);
    expect(wired).toEqual([1]);
  });

  it("a user message that is edited and keeps its id starts a turn", async () => {
    const rules = { fresh: { tools: "pay", after: { tool: "look", scope: "turn" } } };
    const script = [call("look"), "Seen.", call("pay", a), "Paid.", call("pay", { id: "b" }), "No."];
    const { agent, ran } = agentWith({ rules }, script);
    for (const content of ["One", "One", "Two"])
      await agent.invoke({ messages: [{ role: "user", content, id: "m" }] }, thread());
    expect(ran).toEqual(["look", "pay a"]);
  });

  it("a result that is passed back as input is no evidence, and one warning names the checkpointer", async () => {
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    const script = [call("look", a), "Seen.", call("pay", a), "No.", "No."];
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, script, { checkpointer: undefined });
    let messages = [];
    for (const _ of [1, 2, 3]) ({ messages } = await agent.invoke({ messages: [...messages, ...say().messages] }));
    expect([ran, warn.mock.calls.map(([text]) => text)]).toEqual([
      ["look a"],
      [expect.stringContaining("checkpointer")],
    ]);
    warn.mockRestore();
  });

  it("a tool that the provider searches for is gated, and not unknown", async () => {
    const before = [providerToolSearchMiddleware({ searchableTools: ["pay"] })];
    const { agent, model, ran } = agentWith({ rules: PAY_ONCE }, [call("pay", a), call("pay", a), "Done."], { before });
    model.getName = () => "ChatOpenAI";
    model.bindTools = (tools, options) => model.withConfig({ ...options, tools: tools.filter(({ type }) => !type) });
    await agent.invoke(say(), thread());
    expect([ran, model.requests.map(({ toolNames }) => toolNames.includes("pay"))]).toEqual([
      ["pay a"],
      [true, false, false],
    ]);
  });

  it("a tool that returns an Error unlocks nothing", async () => {
    const tools = { look: { run: () => new Error("down") } };
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, [call("look", a), call("pay", a), "No."], { tools });
    await agent.invoke(say(), thread());
    expect(ran).toEqual(["look a"]);
  });

  it("an agent's own think tool is an error that says what to do", async () => {
    const play = async () => {
      const { agent } = agentWith({ rules: { careful: { tools: "pay", think: true } } }, ["Hi."], {
        tools: { think: {} },
      });
      await agent.invoke(say(), thread());
    };
    await expect(play()).rejects.toThrow(/has one of its own.*`think.tool`/);
  });

  it("a person's reason for a rejection reaches the model", async () => {
    const { agent } = agentWith({ rules: ASK }, [call("pay", a), "No."]);
    const asked = await agent.invoke(say(), thread());
    const answer = { id: readOutcome(asked).requests[0].id, approved: false, reason: "Wrong account." };
    expect(results(await agent.invoke(answerApprovals(asked, [answer]), thread()))[0].text).toContain("Wrong account.");
  });

  it("a call whose run is aborted before it starts keeps no quota", async () => {
    const stop = new AbortController();
    const onDecision = ({ type }) => type === "call" && stop.abort();
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, [call("pay", a), call("pay", a), "Done."], {
      options: { onDecision },
    });
    await expect(agent.invoke(say(), thread("t", { signal: stop.signal }))).rejects.toThrow();
    await new Promise((resolve) => setTimeout(resolve, 20));
    expect(ran).toEqual([]);
    await agent.invoke(say(), thread());
    expect(ran).toEqual(["pay a"]);
  });

  it("arguments nested 5,000 deep are refused", async () => {
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, [call("pay", JSON.parse(DEEP)), "No."]);
    expect([results(await agent.invoke(say(), thread()))[0].text, ran]).toEqual([expect.stringContaining("200"), []]);
  });
});

describe("on the AI SDK", () => {
  async function play(chat, steps, more = {}, settings = {}) {
    const [ran, prompts] = [[], []];
    const model = scriptedModel(({ prompt }) => {
      const step = steps[prompts.push(prompt) - 1];
      return step ? { calls: [{ ...step, id: crypto.randomUUID() }] } : { text: "Done." };
    });
    const pay = aiTool({ inputSchema: z.looseObject({}), execute: () => ran.push("pay") });
    await chat.generateText({ model, tools: { pay, ...more }, prompt: "Go.", stopWhen: isStepCount(9), ...settings });
    return { ran, told: prompts.at(-1).flatMap(({ role, content }) => (role === "tool" ? content[0].output : [])) };
  }

  it("toolSearch() is counted, and gives evidence", async () => {
    const rules = { once: { tools: "search", limit: 1 }, first: { tools: "pay", after: "search" } };
    const search = call("search", { query: "pay" });
    const { ran, told } = await play(guardAi(policyOf({ rules })), [search, search, call("pay")], {
      search: toolSearch(),
    });
    expect([ran, told.map(({ type }) => type)]).toEqual([["pay"], ["json", "execution-denied", "json"]]);
  });

  it("a call whose run is aborted before it starts keeps no quota", async () => {
    const stop = new AbortController();
    const chat = guardAi(policyOf({ rules: PAY_ONCE }));
    const settings = { abortSignal: stop.signal, onToolExecutionStart: () => stop.abort() };
    await expect(play(chat, [call("pay")], {}, settings)).rejects.toThrow();
    expect((await play(chat, [call("pay")])).ran).toEqual(["pay"]);
  });

  it("arguments nested 5,000 deep are refused", async () => {
    const { ran, told } = await play(guardAi(policyOf({ rules: PAY_ONCE })), [{ tool: "pay", args: DEEP }]);
    expect([ran, told[0].reason]).toEqual([[], expect.stringContaining("200")]);
  });
});

describe("on the Agents SDK", () => {
  it("arguments nested 5,000 deep are refused", async () => {
    const ran = [];
    const { model, results: told } = agents.scripted([[agents.call("pay", DEEP)], "No."]);
    const parameters = { type: "object", properties: {}, required: [], additionalProperties: true };
    const tools = [agentsTool({ name: "pay", description: "", parameters, strict: false, execute: () => ran.push(1) })];
    await guardAgents(policyOf({ rules: PAY_ONCE }), { runner: agents.runner }).run(
      new Agent({ name: "A", model, tools }),
      "Go.",
    );
    expect([ran, told()]).toEqual([[], [expect.stringContaining("200")]]);
  });

  it("a person's reason for a rejection reaches the model", async () => {
    const { agent, results: told } = agents.payingAgent([[agents.pay()], "No."]);
    const chat = guardAgents(policyOf({ rules: ASK }), { runner: agents.runner });
    const { state, interruptions } = await chat.run(agent, "Go.");
    state.reject(interruptions[0], { message: "Wrong account." });
    await chat.run(agent, state);
    expect(told()).toEqual([expect.stringContaining("Wrong account.")]);
  });

  it("a release that hides a tool's exception without a sign stops the run", async () => {
    await expect(checkSpanSigns(() => ({ invoke: async () => "An error occurred." }))).rejects.toThrow(
      /that a tool has thrown/,
    );
  });
});
