import { expect, it } from "vitest";
import { describeTools } from "../policy/describe-tools.ts";
import { readToolDefinitions } from "./read-tool-definitions.ts";

const schema = { type: "object", properties: { amount: { type: "number" } } };
const read = (value) => describeTools(readToolDefinitions(JSON.stringify(value, null, "\t"), "tools.json"));
const mcp = { name: "pay", inputSchema: schema };

it.each([
  ["OpenAI chat", [{ type: "function", function: { name: "pay", parameters: schema } }]],
  ["OpenAI Responses", [{ type: "web_search" }, { type: "function", name: "pay", parameters: schema }]],
  ["an Anthropic request", { model: "any", tools: [{ name: "pay", input_schema: schema }] }],
  ["an MCP result", { tools: [mcp] }],
  ["an MCP response", { jsonrpc: "2.0", id: 1, result: { tools: [mcp] } }],
])("reads %s", (_, value) => {
  expect(read(value)).toMatchObject([{ name: "pay", args: ["amount"] }]);
});

it.each([
  [[], "tools.json:1:1: Found no tools."],
  [[mcp, { type: "function" }], "tools.json:13:2: [1]: Expected a tool definition with a `name`."],
  [["pay", "pay"], 'tools.json:3:2: [1]: The tool "pay" is defined twice.'],
  [{ nextCursor: "2", tools: [mcp] }, "tools.json:2:16: nextCursor: This is one page of a longer list."],
])("names what is wrong with %j", (value, message) => {
  expect(() => read(value)).toThrow(message);
});
