import { type Mismatch, playScenario } from "./play-scenario.ts";
import { importScenarios } from "./read-scenarios.ts";

export interface ScenarioResult {
  readonly file: string;
  readonly name: string;
  /** Absent if the scenario passed. */
  readonly failure?: Mismatch;
}

/** Plays every scenario of a file, with no model. Throws an `InputError` if the file can't be used. */
export async function runScenarios(file: string): Promise<ScenarioResult[]> {
  const results: ScenarioResult[] = [];
  for (const scenario of await importScenarios(file)) {
    const failure = await playScenario(scenario);
    results.push({ file, name: scenario.name, ...(failure && { failure }) });
  }
  return results;
}
