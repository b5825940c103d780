import { fileURLToPath } from "node:url";
import { check } from "toolrail/check";
import { loadPolicy } from "toolrail/node";
import { runScenarios } from "toolrail/testing";
import { expect, it } from "vitest";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

it("passes its scenarios", async () => {
  const results = await runScenarios(beside("scenarios.yaml"));
  expect(results.length).toBeGreaterThan(0);
  expect(results.filter(({ failure }) => failure)).toEqual([]);
});

it("has no dead end", () => {
  const tools = [
    "Read",
    "Edit",
    "Write",
    "NotebookEdit",
    "Grep",
    "Bash",
    "Monitor",
    "PowerShell",
    "WebFetch",
    "WebSearch",
  ];
  expect(check(loadPolicy(beside("policy.yaml")), { tools })).toMatchObject({
    errors: [],
    warnings: [{ code: "switched-off", tools: ["Monitor", "PowerShell"] }],
  });
});
