import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { compiled } from "../policy/policy.ts";
import { playScenario } from "./play-scenario.ts";
import { readScenarios } from "./read-scenarios.ts";

const FOLDER = fileURLToPath(new URL("../../test/conformance/scenarios/", import.meta.url));
/** Here, a call that lists no lookups must get none. */
const strict = (step) =>
  step.batch ? { ...step, batch: step.batch.map(strict) } : step.call ? { mended: [], ...step } : step;
const scenarios = readdirSync(FOLDER)
  .flatMap((file) => readScenarios(FOLDER + file))
  .map((scenario) => ({ ...scenario, steps: scenario.steps.map(strict) }));
const needsStore = ({ policy }) => compiled(policy).rules.some((rule) => rule.isShared);

describe.each(["checkpoint", "store", "object"] as const)("kept in the %s", (keeping) => {
  const playable = scenarios.filter((scenario) => keeping !== "object" || !needsStore(scenario));

  it.each(playable)("$name", async (scenario) => {
    expect(await playScenario(scenario, keeping)).toBeUndefined();
  });

  it.each(playable)("$name, with a restart after every step", async (scenario) => {
    const steps = scenario.steps.flatMap((step) => [step, { restart: true as const }]);
    expect(await playScenario({ ...scenario, steps }, keeping)).toBeUndefined();
  });
});
