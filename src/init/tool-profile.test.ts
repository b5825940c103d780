import { tool } from "@langchain/core/tools";
import { tool as aiTool, jsonSchema } from "ai";
import { expect, it } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { describeTools } from "../policy/describe-tools.ts";
import { profileOf } from "./tool-profile.ts";

const parameters = {
  type: "object",
  properties: { id: { type: "string" }, note: { type: "string" } },
  required: ["id"],
};
const inZod = (zod) => zod.object({ id: zod.string(), note: zod.string().optional() });

it.each([
  ["OpenAI's definitions", [{ type: "function", function: { name: "get", parameters } }]],
  ["LangChain's tools on zod 4", [tool(() => "", { name: "get", schema: inZod(z) })]],
  ["LangChain's tools on zod 3", [tool(() => "", { name: "get", schema: inZod(z3) })]],
  ["the AI SDK's tools", { get: aiTool({ inputSchema: jsonSchema(parameters) }) }],
])("finds the keys in %s", (_, tools) => {
  expect(describeTools(tools).map(profileOf)).toMatchObject([{ name: "get", keys: ["id"], needsOnlyKeys: true }]);
});
