import { expect, it } from "vitest";
import { rejectsToolChoice, steer } from "./steering.ts";

const tools = ["a", "b", "c"];
const plan = (blocked, forced = null) => ({
  blocked: [...blocked].map((tool) => ({ tool, rules: ["finish.capped"] })),
  forced,
});

it.each([
  [
    "openai",
    { tools, allowed: ["a", "b"], choice: "auto" },
    { tools, choice: { tool: "a" } },
    { tools, choice: "none" },
  ],
  ["anthropic", { tools, choice: "auto" }, { tools, choice: { tool: "a" } }, { tools, choice: "none" }],
  [
    "openai-compatible",
    { tools: ["a", "b"], choice: "auto" },
    { tools: ["a"], choice: "required" },
    { tools, choice: "none" },
  ],
  [
    "gemini",
    { tools: ["a", "b"], choice: "auto" },
    { tools: ["a", "b"], choice: { tool: "a" } },
    { tools, choice: "none" },
  ],
  [
    "bedrock",
    { tools: ["a", "b"], choice: "auto" },
    { tools: ["a", "b"], choice: { tool: "a" } },
    { tools, choice: "auto" },
  ],
  ["ollama", { tools: ["a", "b"], choice: "auto" }, { tools: ["a", "b"], choice: "auto" }, { tools, choice: "auto" }],
])("steers %s when a tool is blocked, one is forced, and the turn is capped", (provider, ...expected) => {
  expect([plan("c"), plan("c", "a"), plan("abc")].map((each) => steer(each, { tools, provider }))).toEqual(expected);
});

it("follows an override, keeping the tools where there is no mask", () => {
  expect(steer(plan("c"), { tools, provider: "openai", visibility: "remove" })).toEqual({
    tools: ["a", "b"],
    choice: "auto",
  });
  expect(steer(plan("c"), { tools, provider: "other", visibility: "mask" })).toEqual({ tools, choice: "auto" });
});

it("forces no tool that the request lacks", () => {
  expect(steer(plan("", "z"), { tools, provider: "openai" }).choice).toBe("auto");
});

it("tells a rejected choice from an outage", () => {
  expect([{ status: 400 }, new Error("toolChoice is unsupported"), { status: 503 }].map(rejectsToolChoice)).toEqual([
    true,
    true,
    false,
  ]);
});
