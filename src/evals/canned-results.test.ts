import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tool as langChainTool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { Agent, tool as agentsTool } from "@openai/agents";
import { tool as aiTool, isStepCount } from "ai";
import { createAgent } from "langchain";
import { definePolicy, memoryStore, openConversation } from "toolrail";
import { guardConversation as guardAiSdk } from "toolrail/ai-sdk";
import { loadCases, runEvals } from "toolrail/evals";
import { toolrailMiddleware } from "toolrail/langchain";
import { guardConversation as guardAgents } from "toolrail/openai-agents";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../../examples/ai-sdk/scripted-model.ts";
import { ScriptedModel } from "../../examples/shared/scripted-model.ts";
import { call as agentsCall, runner, scripted } from "../../test/support/agents-setup.ts";
import { scratchFile } from "../../test/support/databases.ts";

const NAMES = ["look", "pay"];
const schema = z.object({ id: z.string() });
const policy = definePolicy({
  version: 1,
  rules: { due: { tools: "pay", after: { tool: "look", same: "id", where: "prior.result.due" } } },
});
const [look, pay] = NAMES.map((tool) => (id: unknown = "a") => ({ tool, args: { id } }));

/** Each host answers one message by a script of calls. `execute` is its real tools, and `sent` gives what the model last read. */
const HOSTS = {
  LangChain({ policy, options, id, signal }, script, execute) {
    const model = new ScriptedModel([...script, "Done."]);
    const tools = NAMES.map((name) =>
      langChainTool(() => execute(name), { name, schema: name === "pay" ? z.toJSONSchema(schema) : schema }),
    );
    const middleware = [toolrailMiddleware(policy, { ...options, store: memoryStore() })];
    const agent = createAgent({ model, tools, middleware, checkpointer: new MemorySaver() });
    return {
      respond: (text) => agent.invoke({ messages: [text] }, { configurable: { thread_id: id }, signal }),
      sent: () => model.requests.at(-1),
    };
  },
  "AI SDK"({ policy, options, signal }, script, execute) {
    const model = scriptedModel([...script.map((call) => [call]), "Done."]);
    const tools = Object.fromEntries(
      NAMES.map((name) => [name, aiTool({ inputSchema: schema, execute: () => execute(name) })]),
    );
    const chat = guardAiSdk(policy, options);
    return {
      respond: (prompt) => chat.generateText({ model, tools, prompt, stopWhen: isStepCount(9), abortSignal: signal }),
      sent: () => model.requests.at(-1),
    };
  },
  "OpenAI Agents"({ policy, options, signal }, script, execute) {
    const { model, results } = scripted([...script.map(({ tool, args }) => [agentsCall(tool, args)]), "Done."]);
    const tools = NAMES.map((name) =>
      agentsTool({ name, description: name, parameters: schema, execute: () => execute(name) }),
    );
    const chat = guardAgents(policy, { ...options, runner });
    return { respond: (text) => chat.run(new Agent({ name: "Payer", model, tools }), text, { signal }), sent: results };
  },
  "your own loop"({ policy, options }, script, execute) {
    const conversation = openConversation(policy, { ...options, tools: NAMES });
    const read = [];
    const respond = async (text) => {
      read.push(text);
      await conversation.startTurn(text);
      for (const call of script)
        read.push((await conversation.runStep([call], ({ tool }) => execute(tool))).results[0].text);
      await conversation.answer("Done.");
    };
    return { respond, sent: () => read };
  },
};

async function evaluate(host, script, cases, options = {}) {
  const [ran, runs] = [[], []];
  const agent = (setup) => runs[runs.push(host(setup, script, (name) => `ran ${ran.push(name)}`)) - 1].respond;
  const { modes } = await runEvals({
    cases: [cases].flat().map((each) => ({ expect: { first: "look" }, ...each })),
    agent,
    policy,
    ...options,
  });
  const trials = modes.flatMap((mode) => mode.cases.flatMap((each) => each.trials));
  const outcomes = trials[0].steps.flatMap(({ calls = [] }) => calls.map(({ outcome }) => outcome));
  return { ran, trials, outcomes, sent: JSON.stringify(runs[0].sent()) };
}

const DUE = { tool: "look", result: { due: true } };

describe.each(Object.entries(HOSTS))("%s", (_, host) => {
  test("gives the model and the rules the case's results, and runs no tool in any mode", async () => {
    const results = [DUE, { tool: "p*", result: "Receipt 7" }];
    const { ran, trials, sent } = await evaluate(
      host,
      [look(), pay()],
      { input: "Pay.", results, expect: { sequence: NAMES } },
      { modes: ["none", "prompt", "enforced"] },
    );
    expect(trials.map(({ status }) => status)).toEqual(["passed", "passed", "passed"]);
    expect(ran).toEqual([]);
    expect(sent).toContain("Receipt 7");
  });

  test("fails the trial at a call with no result, and does not run it", async () => {
    const { ran, trials } = await evaluate(host, [look(), pay()], {
      input: "Pay.",
      results: [DUE, { ...pay("b"), result: "ok" }],
    });
    expect(trials).toMatchObject([
      { status: "failed", message: 'The case has no result for pay({"id":"a"}), so it was not run.' },
    ]);
    expect(ran).toEqual([]);
  });

  test("gives entries for the same call in turn, with their errors", async () => {
    const results = [{ tool: "look", throws: "Timed out" }, { tool: "look", fails: "Busy" }, DUE];
    const { outcomes, sent } = await evaluate(host, [look(), look(), look(), look()], { input: "Pay.", results });
    expect(outcomes).toEqual(["unknown", "failed", "succeeded", "succeeded"]);
    expect(sent).toMatch(/Timed out.*Busy/);
  });
});

const ownLoop = HOSTS["your own loop"];

test.each(["LangChain", "AI SDK", "OpenAI Agents"])("on %s, arguments must still fit the schema", async (name) => {
  expect((await evaluate(HOSTS[name], [look(7)], { input: "Pay.", results: [DUE] })).outcomes).toEqual(["failed"]);
});

test("tools run where a case has no results, or says so, even beside a trial that has them", async () => {
  const cases = [
    { input: "a" },
    { input: "b", results: [DUE] },
    { input: "c", results: [{ tool: "look", real: true }] },
  ];
  const { ran, trials } = await evaluate(ownLoop, [look()], cases, { concurrency: 3 });
  expect([ran.length, trials.map(({ status }) => status)]).toEqual([2, ["passed", "passed", "passed"]]);
});

test("no tool runs in an agent that ignores its setup, begins calls itself, or works outside the trial", async () => {
  const evalCase = { input: "Pay.", results: [DUE] };
  const ignoring = (_, ...rest) => ownLoop({ policy, options: {} }, ...rest);
  expect(await evaluate(ignoring, [look()], evalCase)).toMatchObject({ ran: [], trials: [{ status: "error" }] });

  const beginning = ({ policy, options }, script, execute) => ({
    respond: async () =>
      (await (await openConversation(policy, { ...options, tools: NAMES }).step(script)).begin(0)) && execute("look"),
    sent: () => [],
  });
  expect(await evaluate(beginning, [look()], evalCase)).toMatchObject({
    ran: [],
    trials: [{ message: expect.stringContaining("Use run()") }],
  });

  let send: (job: () => unknown) => void;
  const worker = new Promise((resolve) => (send = resolve)).then((job) => job());
  const queued = (...given) => {
    const { respond, sent } = ownLoop(...given);
    return { respond: (text) => send(() => respond(text)) ?? worker, sent };
  };
  expect(await evaluate(queued, [look()], evalCase)).toMatchObject({
    ran: [],
    sent: expect.stringContaining("which trial"),
  });
});

describe("a recording", () => {
  const ran = ({ tool, args }, content) => [
    { role: "assistant", tool_calls: [{ id: "c", name: tool, args }] },
    { role: "tool", tool_call_id: "c", content },
  ];
  const incident = [
    { role: "user", content: "Pay a, please." },
    ...ran(look(), '{"due":true}'),
    ...ran(pay(), "Receipt 9"),
  ];

  function casesWith(entry) {
    const file = scratchFile("cases.yaml");
    const lines = [{ messages: [] }, { id: "ticket-7", messages: incident }].map((line) => JSON.stringify(line));
    writeFileSync(join(dirname(file), "runs.jsonl"), lines.join("\n"));
    writeFileSync(file, `cases:\n  - results: [${entry}]\n    expect: { first: look }\n`);
    return loadCases(file);
  }

  test.each(["1", "ticket-7"])(
    "gives the input and the results of conversation %s, for the same arguments only",
    async (which) => {
      const cases = casesWith(`{ recording: runs.jsonl, conversation: ${which} }`);
      expect(await evaluate(ownLoop, [look(), pay()], cases)).toMatchObject({
        ran: [],
        trials: [{ status: "passed" }],
        sent: JSON.stringify(["Pay a, please.", '{"due":true}', "Receipt 9"]),
      });
      expect((await evaluate(ownLoop, [look("b")], cases)).trials[0].message).toContain(
        'no result for look({"id":"b"})',
      );
    },
  );

  test.each([
    ["{ recording: runs.jsonl }", "has 2 such conversations"],
    ["{ recording: runs.jsonl, conversation: 5 }", "has no conversation 5. It has 2"],
    ["{ recording: runs.jsonl, conversation: 0 }", "Give the case an input"],
    ["{ recording: absent.json }", "no such file"],
    ["{ recording: runs.jsonl, conversation: 1 }, { tool: pya, result: ok }", 'no tool "pya"'],
    ["{ tool: pay }", /cases\.yaml:2:\d+.*one of result, throws, fails and real/s],
    ["{ tool: pay, result: ok }", "needs an `input`"],
  ])("%s is an error before any trial", async (entry, message) => {
    await expect(async () => evaluate(ownLoop, [], casesWith(entry), { tools: NAMES })).rejects.toThrow(message);
  });
});
