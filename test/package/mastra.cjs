// Mastra has one build for `import` and another for `require`. The one entry point guards an agent of either.
process.env.MASTRA_TELEMETRY_DISABLED = "1";
const assert = require("node:assert/strict");
const { definePolicy } = require("toolrail");
const { guardAgent, readOutcome } = require("toolrail/mastra");

async function paysOnce({ Agent }, { createTool }) {
  let [steps, payments] = [0, 0];
  const doGenerate = async () => ({
    content: [
      ++steps <= 2
        ? { type: "tool-call", toolCallId: `call-${steps}`, toolName: "pay", input: "{}" }
        : { type: "text", text: "Done." },
    ],
    finishReason: steps <= 2 ? "tool-calls" : "stop",
    usage: { inputTokens: 1, outputTokens: 1 },
  });
  const model = { specificationVersion: "v2", provider: "test", modelId: "test", supportedUrls: {}, doGenerate };
  const pay = createTool({ id: "pay", description: "Pay.", execute: async () => ++payments });
  const agent = new Agent({ id: "payer", name: "Payer", instructions: "Pay.", model, tools: { pay } });
  guardAgent(definePolicy({ version: 1, rules: { once: { tools: "pay", limit: 1 } } }), agent);
  assert.deepEqual([readOutcome(await agent.generate("Pay twice.")).report, payments], ["Done.", 1]);
}

(async () => {
  await paysOnce(require("@mastra/core/agent"), require("@mastra/core/tools"));
  await paysOnce(await import("@mastra/core/agent"), await import("@mastra/core/tools"));
  console.log("Mastra works.");
})();
