import { Ajv } from "ajv";
import { createAgent } from "langchain";
import { createThinkTool, definePolicy, parsePolicy } from "toolrail";
import { thinkTool } from "toolrail/langchain";
import { describe, expect, it } from "vitest";
import { ScriptedModel } from "../../examples/shared/scripted-model.ts";
import { graphLoop, thread, user } from "../../test/support/graph-loop.ts";
import { policyJsonSchema } from "./schema.ts";

const think = { description: "Plan.", sections: ["why", "risks", "constructor"], hints: { why: "The reason." } };
const expected = {
  description: "Plan.",
  parameters: {
    properties: {
      why: { description: "The reason." },
      risks: { description: "What could go wrong, and what can't be undone." },
      constructor: { description: "Your thinking on: constructor." },
    },
  },
};

describe("the think tool's description and hints", () => {
  it("reach the model from a policy", async () => {
    const { graph, model } = graphLoop(definePolicy({ version: 1, think }), ["Done."]);
    await graph.invoke(user(), thread());
    expect(model.requests[0].tools.at(-1)).toMatchObject(expected);
  });

  it("reach the model from thinkTool()", async () => {
    const model = new ScriptedModel(["Done."]);
    await createAgent({ model, tools: [thinkTool(think)] }).invoke(user());
    expect(model.requests[0].tools).toMatchObject([expected]);
  });

  it("cover the one thought, and the seven sections", () => {
    expect(createThinkTool({ hints: { thought: "Why." } }).parameters.properties.thought.description).toBe("Why.");
    const { properties } = createThinkTool({ sections: true, hints: { risks: "Fraud." } }).parameters;
    expect([properties.risks.description, Object.keys(properties).length]).toEqual(["Fraud.", 7]);
  });

  it("are in the editor's schema", () => {
    const validate = new Ajv({ allowUnionTypes: true }).compile(policyJsonSchema());
    expect(validate({ version: 1, think })).toBe(true);
    expect(validate({ version: 1, think: { hints: { thought: 5 } } })).toBe(false);
  });

  it.each([
    [
      "sections: true\n  hints:\n    goal: A.\n    Risks: B.",
      /^line 6:\d+: .*no section "Risks". Did you mean "risks"/,
    ],
    ["hints:\n    risks: B.", /^line 4:\d+: .*no section "risks". List it in `sections`/],
    ["hints:\n    thought: ''", /^line 4:\d+: .*must not be empty/],
    ["hints: [a]", /^line 3:\d+: .*Expected a map/],
    ["description: ''", /^line 3:\d+: .*must not be empty/],
    ["hint: {}", /^line 3:\d+: .*Did you mean "hints"/],
  ])("are checked in a policy, with the line: %j", (block, message) => {
    expect(() => parsePolicy(`version: 1\nthink:\n  ${block}\n`)).toThrow(message);
  });

  it("are checked without a policy", () => {
    expect(() => thinkTool({ sections: true, hints: { risk: "B." } })).toThrow('Did you mean "risks"');
  });
});
