import assert from "node:assert/strict";
import { definePolicy, openConversation } from "toolrail";

const policy = definePolicy({ version: 1, rules: { once: { tools: "pay", limit: 1 } } });
const { results } = await openConversation(policy, { tools: ["pay"] }).runStep(
  [{ tool: "pay" }, { tool: "pay" }],
  () => "paid",
);
assert.deepEqual(
  results.map(({ status }) => status),
  ["succeeded", "refused"],
);
console.log("ESM works.");
