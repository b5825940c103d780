import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it } from "vitest";
import { definePolicy, openConversation } from "../index.ts";
import { decisionLog } from "../node.ts";
import { audit } from "./index.ts";
import { HtmlReport } from "./report/html-report.ts";
import { TextReport } from "./report/text-report.ts";
import { runAudit } from "./run-audit.ts";

const policy = definePolicy({
  version: 1,
  facts: { total: { from: "look", key: "id", value: "result.totl" } },
  rules: { within: { tools: "pay", allow: "args.amount <= total[args.id]" } },
});
const messages = ["a", "b"].flatMap((id) => [
  { role: "assistant", tool_calls: [{ id, name: "look", args: { id } }] },
  { role: "tool", tool_call_id: id, content: '{"total":5}' },
]);
const source = { name: "runs", data: [{ role: "user", content: "Go." }, ...messages] };
const message = expect.stringMatching(/^total: value: .*totl/);

it("lists an error in a fact that no refusal follows", async () => {
  expect(await audit(policy, source)).toMatchObject({
    violations: [],
    resultErrors: [{ file: "runs", conversation: 0, call: 0, tool: "look", message, count: 2 }],
  });
  const reports = [new TextReport({ summaryLast: false }), new HtmlReport(undefined)];
  const tally = await runAudit(policy, [source], reports, {});
  for (const report of reports)
    expect([...report.render(tally)].join("")).toMatch(/could not read.*totl.*2 results of look, first in runs/s);
});

it("lists it for a decision log too", async () => {
  const file = join(mkdtempSync(join(tmpdir(), "toolrail-")), "log.jsonl");
  const chat = openConversation(policy, { tools: ["look", "pay"], onDecision: decisionLog(file) });
  await chat.startTurn("Go.");
  await chat.runStep([{ tool: "look", args: { id: "a" } }], () => ({ total: 5 }));
  expect((await audit(policy, file)).resultErrors).toMatchObject([{ tool: "look", message, count: 1 }]);
});
