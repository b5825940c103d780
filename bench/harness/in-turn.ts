import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { Figure } from "./figure.ts";

/** Like `race`, but the contenders share one new process, and take turns at every run. */
export async function inTurn<Name extends string>(
  moduleUrl: string,
  names: readonly Name[],
): Promise<Record<Name, Figure>> {
  const runner = fileURLToPath(new URL("in-turn-runner.ts", import.meta.url));
  const flags = [...process.execArgv, "--import", import.meta.resolve("tsx/esm")];
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, runner, moduleUrl, ...names]);
  return JSON.parse(stdout);
}
