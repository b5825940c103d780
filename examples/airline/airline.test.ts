import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { audit } from "toolrail/audit";
import { check } from "toolrail/check";
import { loadPolicy } from "toolrail/node";
import { runScenarios } from "toolrail/testing";
import { beforeAll, describe, expect, it } from "vitest";
import { hasSharedTraces, sharedTrace } from "../../test/support/shared.ts";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const policy = loadPolicy(beside("policy.yaml"));

it("passes its scenarios", async () => {
  const results = await runScenarios(beside("scenarios.yaml"));
  expect(results.length).toBeGreaterThan(0);
  expect(results.filter(({ failure }) => failure)).toEqual([]);
});

describe.skipIf(!hasSharedTraces)("on tau-bench's recordings", () => {
  const FILES = ["tau1-airline-gpt-4o", "tau2-airline-gpt-4.1", "tau2-airline-qwen2.5-7b"];
  const WRITE = /^(book|update|cancel|send)_/;
  const readme = readFileSync(beside("README.md"), "utf8");
  const [reports, failed, passed] = [[], [], []];
  const stopped = (conversations) => conversations.filter(({ isStopped }) => isStopped);

  beforeAll(async () => {
    for (const name of FILES) {
      const data = readJson(sharedTrace(`runs/${name}.json`));
      const report = await audit(policy, { name, data });
      reports.push(report);
      const writes = report.violations.filter(({ tool, outcome }) => WRITE.test(tool) && outcome === "succeeded");
      for (const [index, run] of (data.simulations ?? data).entries()) {
        const isStopped = writes.some(({ conversation }) => conversation === index);
        ((run.reward_info ?? run).reward === 1 ? passed : failed).push({ name, index, isStopped });
      }
    }
  });

  it("fits the benchmark's tools", () => {
    const tools = readJson(sharedTrace("domains/airline-tools.json"));
    expect(check(policy, { tools })).toMatchObject({ errors: [], warnings: [] });
  });

  it("checks every rule with no flags, and no expression fails", () => {
    expect(reports).toMatchObject(FILES.map(() => ({ notChecked: [], errors: [] })));
    expect(reports.flatMap(({ violations }) => violations.filter(({ error }) => error))).toEqual([]);
  });

  it("stops a write in at least 75 of the 167 that failed, and at most 15 of the 103 that passed", () => {
    expect([failed.length, passed.length]).toEqual([167, 103]);
    expect(stopped(failed).length).toBeGreaterThanOrEqual(75);
    expect(stopped(passed).length).toBeLessThanOrEqual(15);
    for (const runs of [failed, passed]) expect(readme).toContain(`| ${runs.length} | ${stopped(runs).length} |`);
  });

  it("has a verdict in the README on each passed conversation that it stops", () => {
    const judged = readme.match(/^\| [\d, ]+ \| `/gm).flatMap((cell) => cell.match(/\d+/g).map(Number));
    expect(stopped(passed)).toMatchObject(judged.sort((a, b) => a - b).map((index) => ({ name: FILES[0], index })));
  });
});
