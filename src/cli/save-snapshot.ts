import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isModule } from "../node/import-module.ts";
import type { HookFlags } from "./host-flags.ts";

const KEPT_MS = 14 * 24 * 3_600_000;
const TIME_LIMIT_MS = 15_000;

/** Makes the snapshot that hook.sh looks for. A module or a store's driver can't go into one. */
export function saveSnapshot(file: string, flags: HookFlags, program: string): void {
  if (isModule(flags.policy) || flags.facts !== undefined || flags.store !== undefined) return;
  const [folder, draft] = [dirname(file), `${file}.${process.pid}`];
  const job = JSON.stringify({ args: process.argv.slice(3), flags, program });
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(folder))
      if (Date.now() - statSync(join(folder, name)).mtimeMs > KEPT_MS) rmSync(join(folder, name));
    const script = join(program, "cli/hook-snapshot.cjs");
    const options = { stdio: "ignore", timeout: TIME_LIMIT_MS } as const;
    execFileSync(process.execPath, ["--snapshot-blob", draft, "--build-snapshot", script, job], options);
    renameSync(draft, file);
  } catch {
    // Events are then slower, and judged just the same.
  }
}
