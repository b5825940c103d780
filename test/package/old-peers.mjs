// Run beside frameworks that are too old: each host must load, and stop at set-up with a message that names its peer.
import assert from "node:assert/strict";
import { definePolicy } from "toolrail";
import * as aiSdk from "toolrail/ai-sdk";
import { guardTools, toolrailMiddleware } from "toolrail/langchain";
import { toolrailNodes } from "toolrail/langgraph";
import * as agents from "toolrail/openai-agents";

const policy = definePolicy({ version: 1 });
for (const [peer, setUp] of [
  ["ai", () => aiSdk.guardConversation(policy)],
  ["@openai/agents-core", () => agents.guardConversation(policy)],
  ["langchain", () => toolrailMiddleware(policy)],
  ["@langchain/core", () => guardTools(policy, [])],
  ["@langchain/core", () => toolrailNodes(policy, { model: { bindTools() {} }, tools: [] })],
]) {
  assert.throws(setUp, { code: "setup", message: new RegExp(`^toolrail supports ${peer} \\^`) });
}
console.log("Old frameworks are refused.");
