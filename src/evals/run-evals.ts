import { UsageError } from "../errors.ts";
import { definePolicy } from "../policy/define-policy.ts";
import type { Policy } from "../policy/policy.ts";
import type { EvalAgent } from "./agent.ts";
import { type EvalCase, nameOf } from "./cases.ts";
import { checkNames, unverifiedTools } from "./check-names.ts";
import { type LoadedCase, loadRecordings } from "./load-recordings.ts";
import { checkCases } from "./read-cases.ts";
import { ALL_MODES, type EvalMode, type EvalReport, type ModeReport, type Trial } from "./report.ts";
import { runTrial } from "./run-trial.ts";
import { summariseCase, summariseMode } from "./summarise.ts";

export interface EvalProgress {
  readonly done: number;
  readonly total: number;
  readonly mode: EvalMode;
  readonly name: string;
  readonly trial: Trial;
}

export interface EvalOptions {
  readonly cases: readonly EvalCase[];
  readonly agent: EvalAgent;
  readonly policy?: Policy;
  /** The agent's tools or their names. With them, a misspelt name in a case is an error. */
  readonly tools?: readonly unknown[] | Readonly<Record<string, unknown>>;
  /** By default `enforced`, or `none` when there is no policy. */
  readonly modes?: readonly EvalMode[];
  /** Trials of each case in each mode. Default 1. */
  readonly repeat?: number;
  /** Trials at a time. Default 1. */
  readonly concurrency?: number;
  /** For one trial, all its turns together. Default two minutes. */
  readonly timeoutMs?: number;
  readonly onProgress?: (progress: EvalProgress) => void;
}

/** Timers fire at once when given more. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Runs an agent on each case. A trial that throws is reported; unusable input is thrown before any trial runs. */
export async function runEvals(options: EvalOptions): Promise<EvalReport> {
  const { agent, tools, repeat = 1, concurrency = 1, timeoutMs = 120_000 } = options;
  for (const [name, value] of Object.entries({ repeat, concurrency, timeoutMs })) {
    if (!Number.isInteger(value) || value < 1 || value > MAX_TIMEOUT_MS) {
      throw new UsageError(`${name} must be a whole number from 1 to ${MAX_TIMEOUT_MS}, not ${value}.`);
    }
  }
  const modes = chooseModes(options);
  const noRules = definePolicy({ version: 1 });
  const policy = options.policy ?? noRules;
  const written = checkCases({ cases: options.cases });
  checkNames(written, policy, tools);
  const cases = await loadRecordings(written, policy);

  const total = modes.length * cases.length * repeat;
  const hasClaims = cases.some(({ expect }) => expect.claims?.length);
  let done = 0;
  const reports: ModeReport[] = [];
  // One mode after another, so that a provider's prompt cache stays warm.
  for (const mode of modes) {
    const queue = cases.flatMap((evalCase) => Array<LoadedCase>(repeat).fill(evalCase));
    const given = mode === "none" ? noRules : policy;
    const trials = await mapConcurrently(queue, concurrency, async (evalCase) => {
      const trial = await runTrial(evalCase, { agent, policy, given, enforced: mode === "enforced", timeoutMs });
      options.onProgress?.({ done: ++done, total, mode, name: nameOf(evalCase), trial });
      return trial;
    });
    const byCase = cases.map((each, at) => summariseCase(nameOf(each), trials.slice(at * repeat, (at + 1) * repeat)));
    reports.push(summariseMode(mode, byCase, hasClaims));
  }
  return { modes: reports, unverifiedTools: tools ? [] : unverifiedTools(cases, policy, reports) };
}

function chooseModes({ policy, modes = [policy ? "enforced" : "none"] }: EvalOptions): EvalMode[] {
  if (modes.length === 0 || modes.some((mode) => !ALL_MODES.includes(mode))) {
    throw new UsageError(`modes must list one or more of ${ALL_MODES.join(", ")}.`);
  }
  const needy = modes.find((mode) => mode !== "none");
  if (needy && !policy) throw new UsageError(`The mode "${needy}" needs a policy.`);
  return ALL_MODES.filter((mode) => modes.includes(mode));
}

async function mapConcurrently<T, R>(items: readonly T[], limit: number, work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const waiting = [...items.entries()].reverse();
  const worker = async (): Promise<void> => {
    try {
      for (let next = waiting.pop(); next; next = waiting.pop()) results[next[0]] = await work(next[1]);
    } finally {
      // After a throw, the other workers must not go on spending tokens.
      waiting.length = 0;
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, worker));
  return results;
}
