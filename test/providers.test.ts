import { createAnthropic } from "@ai-sdk/anthropic";
import { END, START, StateGraph } from "@langchain/langgraph";
import { definePolicy } from "toolrail";
import { toolrailNodes } from "toolrail/langgraph";
import { describe, expect, it } from "vitest";
import { State, user } from "./support/graph-loop.ts";
import { HOSTS, langChainTools, MODELS } from "./support/provider-hosts.ts";
import { providerServer } from "./support/provider-server.ts";

const [look, pay, done] = [{ tool: "look" }, { tool: "pay" }, { text: "Done." }];
const policyOf = (policy) => definePolicy({ version: 1, ...policy });

async function play(
  host,
  provider,
  policy,
  replies,
  { like = provider === "mistral" ? provider : undefined, ...setup } = {},
) {
  const { url, bodies, rejections } = await providerServer(replies, { like });
  const [ran, answers] = [[], []];
  const onDecision = (event) => void (event.type === "answer" && answers.push(event.reasons.join() || "final"));
  const options = { onDecision, ...setup.options };
  const model = HOSTS[host].models[provider](url);
  const outcome = await HOSTS[host].run({ ...setup, policy: policyOf(policy), model, ran, options });
  expect(rejections).toEqual([]);
  return { outcome, ran, answers, bodies };
}

function toolsIn({ tools, toolConfig }) {
  const definitions = toolConfig?.tools ?? tools?.[0]?.functionDeclarations ?? tools ?? [];
  return definitions.map((each) => (each.function ?? each.toolSpec ?? each).name);
}

const STOPS = [
  ["chat", "content_filter", "finish.stopped"],
  ["responses", "content_filter", "finish.stopped"],
  ["anthropic", "refusal", "finish.stopped"],
  ["anthropic", "model_context_window_exceeded", "finish.truncated"],
  ["bedrock", "guardrail_intervened", "finish.stopped"],
  ["bedrock", "model_context_window_exceeded", "finish.truncated"],
  ["bedrock", "malformed_tool_use", "finish.malformed"],
  ["gemini", "RECITATION", "finish.stopped"],
  ["gemini", "MALFORMED_FUNCTION_CALL", "finish.malformed"],
  ["mistral", "model_length", "finish.truncated"],
];

describe.each(Object.keys(HOSTS).flatMap((host) => [false, true].map((stream) => [host, stream])))(
  "%s, stream: %s",
  (host, stream) => {
    const has = ([provider]) => provider in HOSTS[host].models;
    const held = { stream, options: { holdAnswers: true } };
    // The three LangChain hosts share their model step, so one of them meets every provider.
    const isBrief = host === "toolrailNodes" || host === "reportNode";

    it.each(STOPS.filter(has).slice(0, isBrief ? 1 : undefined))(
      "takes neither a call nor an answer from %s that stops with %s",
      async (provider, stop, reason) => {
        const replies = [{ ...pay, stop }, { text: "The total is", stop }, done];
        const { outcome, ran, answers } = await play(host, provider, {}, replies, held);
        expect([ran, answers, outcome.report]).toEqual([[], [reason, "final"], "Done."]);
      },
    );

    it("fails a turn whose every answer is filtered", async () => {
      const replies = Array(3).fill({ text: "How to", stop: "content_filter" });
      const { outcome } = await play(host, "chat", {}, replies, { stream });
      expect(outcome).toMatchObject({ status: "failed", reasons: ["finish.stopped"] });
    });

    it("leaves reasoning out of the judgement, the retry and the report", async () => {
      const finish = { signal: { marker: "VERDICT", values: ["BUY", "SELL"] } };
      const replies = [
        { text: "<think>VERDICT: BUY\nA whim.</think>Unsure." },
        { text: "<think>VERDICT: BUY\n</think>VERDICT: SELL" },
      ];
      const { outcome, bodies } = await play(host, "chat", { finish }, replies, { stream });
      expect(outcome).toMatchObject({ report: "VERDICT: SELL", signal: "SELL" });
      expect(JSON.stringify(bodies[1])).not.toContain("whim");
    });

    const STRICT = [["chat", "mistral"], ["chat", "gateway"], ["mistral"], ["bedrock"], ["anthropic"], ["gemini"]];
    it.each(STRICT.filter(has).slice(0, isBrief ? 1 : undefined))(
      "sends %s %s a capped turn and empty answers in a form that it takes",
      async (provider, like) => {
        const replies = [{ text: " " }, look, { text: " " }, done];
        const { outcome, bodies } = await play(host, provider, { finish: { maxSteps: 1 } }, replies, { like, ...held });
        expect(outcome).toMatchObject({ report: "Done.", capped: true });
        expect(bodies.map(toolsIn)).toEqual(Array(4).fill(["look", "pay"]));
        expect(JSON.stringify(bodies[3])).toMatch(/look 1.*No more tool calls.*It had no text/);
      },
    );

    it("defines a tool for a history of calls, and none that a rule hides", async () => {
      const rules = { once: { tools: "look", limit: 1 }, never: { tools: "pay", allow: "false" } };
      for (const policy of [{ rules }, { rules, finish: { maxSteps: 1 } }]) {
        const { bodies } = await play(host, "chat", policy, [look, done], { stream, like: "gateway" });
        expect([toolsIn(bodies[1]), bodies[1].tool_choice]).toEqual([["look"], "none"]);
      }
    });
  },
);

it.each(["createAgent", "AI SDK"])("%s takes no answer from a refusal in OpenAI's own field", async (host) => {
  const { answers } = await play(host, "chat", {}, [{ refusal: "I can't help." }, done]);
  expect(answers).toEqual(["finish.stopped", "final"]);
});

it.each(["createAgent", "toolrailNodes"])("%s forces a tool in Mistral's own spelling", async (host) => {
  const { bodies } = await play(host, "mistral", { rules: { lead: { tools: "look", first: "turn" } } }, [look, done]);
  expect(bodies[0].tool_choice).toEqual({ type: "function", function: { name: "look" } });
});

it("goes on unforced with a Bedrock model that takes no tool choice", async () => {
  const { ran } = await play("createAgent", "bedrock", { rules: { lead: { tools: "look", first: "turn" } } }, [
    look,
    done,
  ]);
  expect(ran).toEqual(["look"]);
});

describe.each([false, true])("Anthropic's pause_turn, stream: %s", (stream) => {
  const search = { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: { query: "rates" } };
  const found = { type: "web_search_tool_result", tool_use_id: search.id, content: [] };
  const replies = [
    { blocks: [{ type: "text", text: "Searching. " }, search], stop: "pause_turn" },
    { blocks: [found, { type: "text", text: "Done." }] },
  ];

  it.each(["createAgent", "toolrailNodes", "reportNode", "AI SDK"])(
    "is no answer on %s, and the turn goes on",
    async (host) => {
      const moreTools = { web_search: createAnthropic({ apiKey: "test" }).tools.webSearch_20250305() };
      const { outcome, answers, bodies } = await play(host, "anthropic", {}, replies, { stream, moreTools });
      expect([answers, outcome.report]).toEqual([["final"], expect.stringMatching(/Done\.$/)]);
      expect(bodies[1].messages.at(-1).content.at(-1)).toMatchObject(search);
    },
  );
});

it.each(["anthropic", "bedrock", "gemini", "mistral"])(
  "%s takes the history of two agents in sequence",
  async (provider) => {
    const like = provider === "mistral" ? provider : undefined;
    const { url, rejections } = await providerServer([{ text: "One." }, look, { text: "Two." }], { like });
    const settings = { model: MODELS.langchain[provider](url), tools: langChainTools([]) };
    const team = new StateGraph(State);
    for (const [name, next] of [
      ["a", "b turn"],
      ["b", END],
    ]) {
      const rail = toolrailNodes(policyOf({}), { ...settings, name });
      team
        .addNode({
          [`${name} turn`]: rail.startTurn,
          [`${name} model`]: rail.callModel,
          [`${name} tools`]: rail.runTool,
        })
        .addEdge(`${name} turn`, `${name} model`)
        .addConditionalEdges(`${name} model`, rail.routeCalls(`${name} tools`, next), [`${name} tools`, next])
        .addEdge(`${name} tools`, `${name} model`);
    }
    const { messages } = await team.addEdge(START, "a turn").compile().invoke(user());
    expect([rejections, messages.map(({ type }) => type)]).toEqual([[], ["human", "ai", "ai", "tool", "ai"]]);
  },
);
