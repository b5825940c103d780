import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, it } from "vitest";
import { compiled } from "../../src/policy/policy.ts";
import { readScenarios } from "../../src/scenarios/read-scenarios.ts";
import type { Host } from "./host.ts";
import { ScenarioPlayer } from "./scenario-player.ts";
import { isResponse, playableSteps, type Step } from "./steps.ts";

const FOLDER = fileURLToPath(new URL("scenarios/", import.meta.url));

/** Registers one test for each scenario, played through a real host. What a host can't play is skipped by name. */
export function describeConformance(host: Host, isWanted = (_file: string) => true): void {
  const lacks = host.lacks ?? [];
  describe.each(readdirSync(FOLDER).filter((file) => file.endsWith(".yaml") && isWanted(file)))(
    `${host.name}: %s`,
    (file) => {
      for (const scenario of readScenarios(FOLDER + file)) {
        const all = scenario.steps as Step[];
        const steps = playableSteps(all, lacks);
        const needs: string[] = compiled(scenario.policy).parts.flatMap((part) => part.needs);
        const asksTooMuch = (compiled(scenario.policy).finish.retries ?? 0) > (host.maxRetries ?? Infinity);
        const unplayable =
          asksTooMuch || lacks.some((feature) => needs.includes(feature)) || (steps !== all && !steps.some(isResponse));
        const part = steps === all || unplayable ? "" : ` (the first ${steps.length} of ${all.length} steps)`;
        it.skipIf(unplayable)(scenario.name + part, () => new ScenarioPlayer(host, { ...scenario, steps }).run());
      }
    },
  );
}
