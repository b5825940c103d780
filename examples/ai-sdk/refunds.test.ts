import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { providerServer } from "../../test/support/provider-server.ts";
import { carelessModel, refundAgent, serve } from "./agent.ts";
import { REQUEST } from "./shop.ts";

it("pays four refunds without the policy", async () => {
  const { agent, refunded } = refundAgent(carelessModel());
  await agent.generate({ prompt: REQUEST });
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
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "examples/ai-sdk/main.ts"]);
  expect(stdout).toMatch(/scripted.*refuse refund.*Refunds paid: 120\n$/s);
});

it("runs against a model's server", async () => {
  const { url } = await providerServer([{ tool: "get_order", args: { order_id: "A1" } }, { text: "It was 120." }]);
  const command = ["--import", "tsx", "examples/ai-sdk/main.ts", "--model", "local", "--base-url", url];
  const { stdout } = await promisify(execFile)(process.execPath, command);
  expect(stdout).toMatch(/^allow +get_order.*It was 120/s);
});
