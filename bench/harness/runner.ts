// The process of one contender. It answers each request with the microseconds that an operation took in that round.
import type { Contender, RoundRequest } from "./race.ts";

const CLOCKS = {
  cpu(): number {
    const { user, system } = process.cpuUsage();
    return user + system;
  },
  wall: (): number => performance.now() * 1000,
};

const [moduleUrl = "", name = ""] = process.argv.slice(2);
let started: Promise<Contender> | undefined;

process.on("message", async ({ clock, milliseconds }: RoundRequest) => {
  started ??= import(moduleUrl).then(({ contenders }) => contenders[name]());
  const contender = await started;
  const now = CLOCKS[clock];
  let spent = 0;
  let operations = 0;
  while (spent < milliseconds * 1000) {
    await contender.prepare?.();
    const start = now();
    operations += await contender.run();
    spent += now() - start;
  }
  process.send?.(spent / operations);
});

process.on("disconnect", async () => {
  await (await started)?.close?.();
});
