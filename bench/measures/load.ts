import { type ChildProcess, fork } from "node:child_process";
import { compare, formatBytes, formatNumber, type Row } from "../harness/table.ts";
import type { Job, Seen } from "../load/worker.ts";

const POSTGRES_URL = process.env.TOOLRAIL_TEST_POSTGRES_URL;
const SECONDS = Number(process.env.TOOLRAIL_BENCH_LOAD_SECONDS || 60);
const PROCESSES = 4;
const CONVERSATIONS = 500;
const THINK_MS = 1000;
const HEAP_GROWTH = 1.25;
/** Low enough for a slow machine to reach. */
const LIMIT = SECONDS * 5;

export async function measure(): Promise<Row[]> {
  const measure = `${CONVERSATIONS} conversations in ${PROCESSES} processes for ${SECONDS} s`;
  if (!POSTGRES_URL) {
    console.error("The load test needs PostgreSQL. Run: scripts/with-postgres.sh npm run bench -- load");
    return [{ measure, figure: "not measured" }];
  }
  const seen = await runWorkers(POSTGRES_URL);
  const total = (count: (each: Seen) => number): number => seen.reduce((sum, each) => sum + count(each), 0);
  const [paid, overLimit] = [total((each) => each.paid), total((each) => each.overLimit)];
  if (paid !== LIMIT || overLimit === 0)
    throw new Error(`Exactly ${LIMIT} payments should run, and more be refused. ${paid} ran, and ${overLimit} were.`);

  const added = seen.flatMap((each) => each.added).sort((a, b) => a - b);
  const percentile = (share: number): string => `${formatNumber(added[Math.floor(share * added.length)] ?? 0)} ms`;
  const [half, last] = [4, 9].map((tenth) => total(({ heap }) => heap[tenth] ?? 0) / PROCESSES) as [number, number];
  return [
    { measure: `${measure}: calls a second`, figure: formatNumber(added.length / SECONDS) },
    { measure: `${measure}: time added to a call, median`, figure: percentile(0.5) },
    { measure: `${measure}: time added to a call, 99th percentile`, figure: percentile(0.99) },
    {
      measure: `${measure}: payments under a shared limit of ${LIMIT}`,
      figure: `${paid} ran, ${overLimit} refused`,
    },
    {
      measure: `${measure}: heap of a process at the end`,
      figure: formatBytes(last),
      ...compare(last / half, "at half time", HEAP_GROWTH),
    },
  ];
}

async function runWorkers(url: string): Promise<Seen[]> {
  const execArgv = ["--expose-gc", "--import", import.meta.resolve("tsx/esm")];
  const workers = Array.from({ length: PROCESSES }, () =>
    fork(new URL("../load/worker.ts", import.meta.url), { execArgv }),
  );
  const name = `load-${crypto.randomUUID()}`;
  try {
    await Promise.all(workers.map(nextMessage));
    return await Promise.all(
      workers.map((worker, place) => {
        const conversations = Array.from(
          { length: CONVERSATIONS / PROCESSES },
          (_, each) => `${name}-${place}-${each}`,
        );
        worker.send({ url, name, conversations, seconds: SECONDS, thinkMs: THINK_MS, limit: LIMIT } satisfies Job);
        return nextMessage(worker) as Promise<Seen>;
      }),
    );
  } finally {
    for (const worker of workers) worker.kill();
  }
}

function nextMessage(worker: ChildProcess): Promise<unknown> {
  return new Promise((resolve, reject) => {
    worker.once("message", resolve).once("close", () => reject(new Error("A process stopped. Its error is above.")));
  });
}
