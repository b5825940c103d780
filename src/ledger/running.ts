import { type Memory, table } from "../rules/memory.ts";

/**
 * The clocks of overlapping steps with a prohibiting call still out, whose effect may land after any later lookup.
 * They are kept in the store, so that other processes know. After a crash one stays until its call is settled.
 */
const running = table<readonly number[]>("running", "claims");

export function runningSteps(memory: Memory, outerStep?: number): ReadonlySet<number> | undefined {
  const clocks = memory.get(running, "");
  if (outerStep === undefined) return clocks && new Set(clocks);
  return new Set(clocks).add(outerStep);
}

export function setRunning(memory: Memory, clock: number, isRunning: boolean): void {
  const clocks = memory.get(running, "") ?? [];
  if (clocks.includes(clock) === isRunning) return;
  const next = isRunning ? [...clocks, clock] : clocks.filter((other) => other !== clock);
  memory.set(running, "", next.length > 0 ? next : undefined);
}
