// Runs contenders in turn, and prints the CPU microseconds that an operation of each took.
import { interleave, mapNames, summarise } from "./figure.ts";
import type { Contender } from "./race.ts";

const RUNS = 70;
const TIMED_RUNS = 50;

const [moduleUrl = "", ...names] = process.argv.slice(2);
const { contenders } = await import(moduleUrl);
const started = new Map<string, Contender>();
for (const name of names) started.set(name, await contenders[name]());

const samples = await interleave(names, RUNS, async (name) => {
  const contender = started.get(name) as Contender;
  await contender.prepare?.();
  const start = process.cpuUsage();
  const operations = await contender.run();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / operations;
});
for (const contender of started.values()) await contender.close?.();
console.log(JSON.stringify(mapNames(names, (name) => summarise(samples[name]?.slice(-TIMED_RUNS) ?? []))));
