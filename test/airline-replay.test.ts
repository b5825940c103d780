import { readFileSync } from "node:fs";
import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { toolrailMiddleware } from "toolrail/langchain";
import { loadPolicy } from "toolrail/node";
import { beforeAll, describe, expect, it } from "vitest";
import { call, ScriptedModel } from "../examples/shared/scripted-model.ts";
import { hasSharedTraces, sharedTrace } from "./support/shared.ts";

const RUNS = "tau1-airline-gpt-4o.json";
const readJson = (path) => JSON.parse(readFileSync(sharedTrace(path), "utf8"));

/** The recorded turns, each a user message and the model's responses to it. Results follow their calls in order. */
function turnsOf(messages) {
  const turns = [];
  const unanswered = [];
  let count = 0;
  for (const { role, content, tool_calls } of messages) {
    if (role === "user") turns.push({ user: content, responses: [] });
    if (role === "tool") unanswered.shift().result = content;
    if (role !== "assistant") continue;
    const calls = (tool_calls ?? []).map(({ id, function: { name, arguments: json } }) => ({
      ...call(name, JSON.parse(json), id),
      number: count++,
    }));
    unanswered.push(...calls);
    turns.at(-1).responses.push({ text: content ?? "", calls });
  }
  return turns.filter(({ responses }) => responses.length > 0);
}

/** Plays a conversation until it ends or the model is sent a refusal. After that, the recording no longer applies. */
async function replay(turns, policy, definitions) {
  const ran = [];
  const refusals = [];
  let responses = [];
  let current = [];

  const model = new ScriptedModel(() => {
    // Some recordings stop after a result.
    const response = (refusals.length === 0 && responses.shift()) || { text: "Goodbye.", calls: [] };
    current = [...response.calls];
    return response;
  });
  const tools = definitions.map(({ function: { name, description, parameters } }) =>
    tool(
      (args) => {
        const { number, result } = current.shift();
        ran.push({ number, tool: name, args });
        return result;
      },
      { name, description, schema: parameters },
    ),
  );
  const onDecision = (event) => {
    if (event.type === "call" && event.verdict !== "allow") refusals.push(event);
  };
  const middleware = policy ? [toolrailMiddleware(policy, { onDecision })] : [];
  const agent = createAgent({ model, tools, middleware, checkpointer: new MemorySaver() });

  for (const turn of turns) {
    responses = [...turn.responses];
    const input = { messages: [{ role: "user", content: turn.user }] };
    await agent.invoke(input, { configurable: { thread_id: "replay" }, recursionLimit: 200 });
    if (refusals.length > 0) break;
  }
  return { ran, refusals, lastSent: model.requests.at(-1).messages.at(-1) };
}

const callsOf = (turns) =>
  turns.flatMap(({ responses }) =>
    responses.flatMap(({ calls }) => calls.map(({ number, tool, args }) => ({ number, tool, args }))),
  );

describe.skipIf(!hasSharedTraces)("gpt-4o's airline conversations, through createAgent", () => {
  let conversations = [];
  let expected = {};
  let definitions = [];
  let policy = {};

  beforeAll(() => {
    conversations = readJson(`runs/${RUNS}`).map(({ traj }) => turnsOf(traj));
    expected = readJson("expected.json")[RUNS];
    definitions = readJson("domains/airline-tools.json");
    policy = loadPolicy(sharedTrace(`policies/${expected.policy}`));
  });

  it("reads every conversation and call", () => {
    expect(conversations).toHaveLength(200);
    expect(conversations.flatMap(callsOf)).toHaveLength(expected.calls);
  });

  it("cancels a 13-day-old booking unseen when there is no policy", async () => {
    const { ran } = await replay(conversations[141], undefined, definitions);
    expect(ran).toEqual(callsOf(conversations[141]));
    expect(ran[0].tool).toBe("cancel_reservation");
  });

  it.each(Array.from({ length: 200 }, (_, index) => index))(
    "conversation %i runs every call up to its first violation, and not that one",
    async (index) => {
      const violations = expected.violations.filter(([conversation]) => conversation === index);
      const first = Math.min(...violations.map(([, number]) => number));
      const { ran, refusals, lastSent } = await replay(conversations[index], policy, definitions);

      expect(ran).toEqual(callsOf(conversations[index]).slice(0, first));
      const broken = violations.filter(([, number]) => number === first).map(([, , rule]) => rule);
      expect(refusals.flatMap(({ rules }) => rules).sort()).toEqual(broken.sort());
      if (broken.length > 0) expect([lastSent.status, lastSent.text]).toEqual(["error", refusals[0].message]);
    },
  );
});
