import { Fault } from "../expressions/expression.ts";
import { errorMessage } from "../json.ts";
import { LoadedFact } from "../rules/facts/loaded-fact.ts";
import { asJson } from "../rules/facts/tool-source.ts";
import { type LoadedValue, LoadedValues } from "../rules/loaded-values.ts";
import { scratchMemory } from "../rules/memory.ts";
import type { Transaction, TransactionRunner } from "../state/transactions.ts";

/** For one step. `rounds` is how often a loaded value may lead to another, and `milliseconds` is for each round. */
export const LOADING_LIMITS = { rounds: 8, keys: 1000, atOnce: 16, milliseconds: 10_000 } as const;

type Task<Result> = (transaction: Transaction) => Result;

/** Runs a task that judges, with the loaded facts that its rules read. No transaction is open while a loader is. */
export function runJudging<Result>(
  runner: TransactionRunner,
  task: Task<Result>,
  otherwise: Task<Result>,
  loaded?: LoadedValues,
): Result | Promise<Result> {
  if (!runner.ruleIndex.loads) return runner.run(task, otherwise);
  return runWithLoaders(runner, task, otherwise, loaded ?? new LoadedValues());
}

async function runWithLoaders<Result>(
  runner: TransactionRunner,
  task: Task<Result>,
  otherwise: Task<Result>,
  loaded: LoadedValues,
): Promise<Result> {
  const rounds: { readonly values: readonly LoadedValue[]; readonly at: number }[] = [];
  for (;;) {
    const attempt = await runner.run<{ result: Result } | { wanted: LoadedValue[]; at: number }>(
      (transaction) => {
        const { memory, ruleIndex, now } = transaction;
        loaded.takeWanted();
        task({ ...transaction, loaded, memory: scratchMemory(memory), events: undefined });
        const wanted = loaded.takeWanted().slice(0, LOADING_LIMITS.keys - loaded.size);
        if (wanted.length > 0 && rounds.length < LOADING_LIMITS.rounds) return { wanted, at: now.getTime() };
        loaded.takeUsed();
        for (const fact of ruleIndex.policy.facts.values())
          if (fact instanceof LoadedFact) for (const { values, at } of rounds) fact.remember(values, at, memory);
        return { result: task({ ...transaction, loaded }) };
      },
      (transaction) => ({ result: otherwise(transaction) }),
    );
    if ("result" in attempt) return attempt.result;
    const values = await loadAll(runner, attempt.wanted);
    for (const value of values) loaded.add(value);
    rounds.push({ values, at: attempt.at });
  }
}

async function loadAll(
  { loaders, context }: TransactionRunner,
  wanted: readonly LoadedValue[],
): Promise<LoadedValue[]> {
  const controller = new AbortController();
  const { signal } = controller;
  const late = new Error(`its loader took more than ${LOADING_LIMITS.milliseconds / 1000} seconds`);
  const timer = setTimeout(() => controller.abort(late), LOADING_LIMITS.milliseconds);
  const timeUp = new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve()));

  const load = async (request: LoadedValue): Promise<LoadedValue> => {
    try {
      const given = await loaders?.[request.fact]?.(structuredClone(request.key), { context, signal });
      const value = given instanceof Error ? new Fault(given.message) : asJson(given);
      if (!(value instanceof Fault)) return { ...request, value };
      return { ...request, error: given === undefined ? "its loader returned undefined" : value.message };
    } catch (error) {
      return { ...request, error: errorMessage(error) || "its loader threw" };
    }
  };
  const values: LoadedValue[] = wanted.map((request) => ({ ...request, error: late.message }));
  const queue = wanted.entries();
  const work = async (): Promise<void> => {
    for (const [place, request] of queue) if (!signal.aborted) values[place] = await load(request);
  };
  await Promise.race([timeUp, Promise.all(Array.from({ length: LOADING_LIMITS.atOnce }, work))]);
  clearTimeout(timer);
  return [...values];
}
