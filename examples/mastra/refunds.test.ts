import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { carelessModel } from "../ai-sdk/agent.ts";
import { REQUEST } from "../ai-sdk/shop.ts";
import { refundAgent, serve } from "./agent.ts";

it("pays four refunds without the policy", async () => {
  const { agent, refunded } = refundAgent(carelessModel());
  await agent.generate(REQUEST);
  expect(refunded).toEqual([120, 1200, 120, 120]);
});

it.each([
  [true, [120]],
  [false, []],
])("asks once with the policy, and on %s pays %j", async (approved, paid) => {
  const { agent, refunded } = refundAgent(carelessModel());
  const asked: string[] = [];
  await serve(agent, (call) => asked.push(call) > 0 && approved);
  expect([asked, refunded]).toEqual([['refund({"order_id":"A1","amount":120})'], paid]);
});

it("runs from the command line", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "examples/mastra/main.ts"]);
  expect(stdout).toMatch(/scripted.*refuse refund.*Refunds paid: 120\n$/s);
});
