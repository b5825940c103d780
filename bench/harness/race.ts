import { type ChildProcess, fork } from "node:child_process";
import { type Figure, interleave, mapNames, summarise } from "./figure.ts";

export interface Contender {
  /** Runs before each batch, and is not timed. */
  prepare?(): void | Promise<void>;
  /** Runs one batch, and returns how many operations that was. Throws if any gave the wrong result. */
  run(): number | Promise<number>;
  close?(): void | Promise<void>;
}

export type Contenders<Name extends string> = Record<Name, () => Contender | Promise<Contender>>;

export interface RoundRequest {
  readonly clock: "cpu" | "wall";
  readonly milliseconds: number;
}

export interface RaceOptions {
  readonly clock?: RoundRequest["clock"];
  readonly warmUpMs?: number;
  readonly roundMs?: number;
  readonly rounds?: number;
}

/**
 * Gives the microseconds that one operation takes, for the `contenders` that a module exports.
 * Each has its own process: else one would pay for another's garbage, or for the promise hooks that it turns on.
 */
export async function race<Name extends string>(
  moduleUrl: string,
  contenders: Partial<Contenders<Name>>,
  { clock = "cpu", warmUpMs = 1500, roundMs = 150, rounds = 15 }: RaceOptions = {},
): Promise<Record<Name, Figure>> {
  const names = Object.keys(contenders) as Name[];
  const execArgv = [...process.execArgv, "--import", import.meta.resolve("tsx/esm")];
  const runners = mapNames(names, (name) =>
    fork(new URL("runner.ts", import.meta.url), [moduleUrl, name], { execArgv }),
  );
  const exits = mapNames(names, (name) => new Promise((resolve) => runners[name].once("exit", resolve)));
  const round = (name: Name, milliseconds: number): Promise<number> =>
    Promise.race([ask(runners[name], { clock, milliseconds }), exits[name].then(() => Promise.reject(failure(name)))]);
  let samples: Record<Name, number[]>;
  try {
    await interleave(names, 1, (name) => round(name, warmUpMs));
    samples = await interleave(names, rounds, (name) => round(name, roundMs));
  } finally {
    for (const name of names) if (runners[name].connected) runners[name].disconnect();
    await Promise.all(Object.values(exits));
  }
  // A contender can also fail a last check as it closes.
  for (const name of names) if (runners[name].exitCode !== 0) throw failure(name);
  return mapNames(names, (name) => summarise(samples[name]));
}

function failure(name: string): Error {
  return new Error(`The contender ${name} stopped. Its error is above.`);
}

function ask(runner: ChildProcess, request: RoundRequest): Promise<number> {
  return new Promise((resolve) => {
    // A runner that is gone is reported by its exit.
    runner.once("message", resolve).send(request, () => {});
  });
}
