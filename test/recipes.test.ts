import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { check } from "toolrail/check";
import { loadPolicy } from "toolrail/node";
import { runScenarios } from "toolrail/testing";
import { afterAll, expect, it, vi } from "vitest";
import { parse } from "yaml";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const recipes = [...read("../docs/recipes.md").matchAll(/^### (.*)\n\n```yaml\n([^`]*)```/gm)].map(
  ([, name, lines]) => ({ name, lines }),
);
const scenarios = parse(read("recipes.yaml"));
const folder = mkdtempSync(join(tmpdir(), "toolrail-recipes-"));
afterAll(() => rmSync(folder, { recursive: true }));
vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-07-01T07:30:00Z") });

it("has a scenario for each recipe", () => {
  expect(recipes.map(({ name }) => name)).toEqual(Object.keys(scenarios));
  expect(read("../docs/recipes.md").match(/^### /gm)).toHaveLength(recipes.length);
});

const tools =
  `get_order get_customer get_balance get_quote get_account close_account log_in search_help web_search refund cancel
  charge transfer buy send_voucher send_email send_receipt read_statement read_file write_file shell`.split(/\s+/);

it.each(recipes)("$name", async ({ name, lines }) => {
  expect(lines.trimEnd().split("\n").length).toBeLessThanOrEqual(5);
  expect(JSON.stringify(scenarios[name])).toMatch(/"refused"|"retry"/);
  const [policy, file] = [join(folder, "policy.yaml"), join(folder, "scenarios.json")];
  writeFileSync(policy, `version: 1\n${lines}`);
  writeFileSync(file, JSON.stringify({ policy, tools, scenarios: [{ name, ...scenarios[name] }] }));
  expect(await runScenarios(file)).toEqual([{ file, name }]);
  expect(check(loadPolicy(policy), { tools }).errors).toEqual([]);
});
