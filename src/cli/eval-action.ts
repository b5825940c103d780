import { Console } from "node:console";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { UsageError } from "../errors.ts";
import { type EvalCase, nameOf } from "../evals/cases.ts";
import { formatJUnit } from "../evals/format-junit.ts";
import { formatRate, formatText, MODE_TITLES, oneLine } from "../evals/format-text.ts";
import { loadCases } from "../evals/read-cases.ts";
import { ALL_MODES, type EvalMode } from "../evals/report.ts";
import { type EvalProgress, runEvals } from "../evals/run-evals.ts";
import { importPolicy } from "../node/import-policy.ts";
import { printable } from "../printable.ts";
import { importAgent } from "./eval-module.ts";

export interface EvalFlags {
  agent: string;
  policy?: string;
  mode?: EvalMode;
  compare?: boolean;
  only?: string;
  repeat?: number;
  concurrency?: number;
  timeout?: number;
  minPass: number;
  format: "text" | "json";
  junit?: string;
}

export async function evalAction(file: string, flags: EvalFlags): Promise<number> {
  // What the agent logs must not land in the report.
  Object.assign(console, new Console(process.stderr));
  const cases = narrow(loadCases(file), flags.only);
  const { agent, tools, ...exported } = await importAgent(flags.agent);
  const policy = flags.policy === undefined ? exported.policy : await importPolicy(flags.policy);
  const modes = flags.compare ? ALL_MODES : flags.mode && [flags.mode];
  if (!policy && modes?.some((mode) => mode !== "none")) {
    throw new UsageError(`There is no policy to apply. Export one as "policy" from ${flags.agent}, or give --policy.`);
  }
  if (flags.junit !== undefined) {
    // Fail on a bad path before any tokens are spent, and leave no earlier report for CI to pick up.
    mkdirSync(dirname(flags.junit), { recursive: true });
    writeFileSync(flags.junit, "");
  }

  const { repeat, concurrency, timeout: timeoutMs } = flags;
  const report = await runEvals({ cases, agent, policy, tools, modes, repeat, concurrency, timeoutMs, onProgress });
  process.stdout.write(flags.format === "json" ? `${JSON.stringify(report, null, 2)}\n` : formatText(report));
  if (flags.junit !== undefined) writeFileSync(flags.junit, formatJUnit(report, file));

  const missed = report.modes.slice(-1).find(({ passed }) => passed.value < flags.minPass);
  if (missed)
    process.stderr.write(`The pass rate, ${formatRate(missed.passed)}, is below --min-pass ${flags.minPass}.\n`);
  return missed ? 1 : 0;
}

function narrow(cases: EvalCase[], only: string | undefined): EvalCase[] {
  const kept = cases.filter((each) =>
    nameOf(each)
      .toLowerCase()
      .includes(only?.toLowerCase() ?? ""),
  );
  if (kept.length === 0) throw new UsageError(`No case has "${only}" in its name.`);
  return kept;
}

/** A terminal gets one line, rewritten. A log gets a line for each trial, so that CI does not seem to hang. */
function onProgress({ done, total, mode, name, trial }: EvalProgress): void {
  const { stderr } = process;
  const line = printable(oneLine(`[${done}/${total}] ${MODE_TITLES[mode]}, ${trial.status}: ${name}`));
  if (!stderr.isTTY) stderr.write(`${line}\n`);
  else stderr.write(`\r\x1b[K${done < total ? line.slice(0, (stderr.columns || 80) - 1) : ""}`);
}
