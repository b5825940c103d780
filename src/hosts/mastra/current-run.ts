import { AsyncLocalStorage } from "node:async_hooks";
import { SetupError } from "../../errors.ts";
import type { MastraRun } from "./run.ts";

export const currentRun = new AsyncLocalStorage<MastraRun>();

/** A resume reuses some of the suspended run's tools, so a tool holds the run's id and not the run. */
export function runWithId(id: string | undefined): MastraRun {
  const run = currentRun.getStore();
  if (run && run.id === id) return run;
  throw new SetupError("This tool was called outside the run that it was given to, so toolrail can't judge the call.");
}
