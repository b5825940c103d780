import { readFileSync } from "node:fs";
import { HumanMessage } from "@langchain/core/messages";
import { createAgent, tool } from "langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { call, ScriptedModel } from "../../../examples/shared/scripted-model.ts";
import { scratchFile } from "../../../test/support/databases.ts";
import { toolrailMiddleware } from "../../hosts/langchain/index.ts";
import { definePolicy } from "../../index.ts";
import { decisionLog } from "../../node.ts";
import { audit } from "../index.ts";

const rules = {
  seen: { tools: "pay", after: { tool: "look", same: "id", where: "prior.result.due" } },
  once: { tools: "pay", limit: 1 },
  paid: { tools: "ship", after: "pay" },
};

/** The history that the application keeps, the last request that the model got, and the decision log. */
async function guarded(policy, script) {
  const log = scratchFile("log.jsonl");
  const schema = z.object({ id: z.string() });
  const tools = ["look", "pay", "ship"].map((name) => tool(() => '{"due":true}', { name, description: name, schema }));
  const model = new ScriptedModel([...script.map((name) => call(name, { id: "A1" })), "Done."]);
  const middleware = [toolrailMiddleware(policy, { onDecision: decisionLog(log) })];
  const { messages } = await createAgent({ model, tools, middleware }).invoke({ messages: [new HumanMessage("Pay.")] });
  const request = model.requests.at(-1).messages;
  return { history: { name: "history", data: messages }, request: { name: "request", data: request }, log };
}

describe.each(["history", "request", "log"])("the %s of a guarded agent", (source) => {
  test("has its lookup once, and its refusal as no violation", async () => {
    // A third step would be capped, if the lookup counted as one.
    const policy = definePolicy({ version: 1, readOnly: "look", rules, finish: { maxSteps: 2 } });
    const run = await guarded(policy, ["pay", "pay"]);
    expect(readFileSync(run.log, "utf8")).toContain('"mending":true');
    const report = await audit(policy, run[source]);
    expect(report).toMatchObject({ calls: 3, violations: [], refusals: [{ call: 0, rule: "seen" }] });
    expect(report.changes ?? []).toEqual([]);
  });

  test("takes no refusal for a success", async () => {
    const live = definePolicy({ version: 1, rules: { seen: rules.seen } });
    const report = await audit(definePolicy({ version: 1, rules }), (await guarded(live, ["pay", "ship"]))[source]);
    expect(report.violations).toMatchObject([{ tool: "ship", rule: "paid" }]);
  });
});

test("a lookup inside a refusal counts only for a tool that is readOnly", async () => {
  const { request } = await guarded(definePolicy({ version: 1, readOnly: "look", rules }), ["pay", "pay"]);
  expect(await audit(definePolicy({ version: 1, rules }), request)).toMatchObject({
    calls: 2,
    violations: [{ rule: "seen" }],
  });
});
