import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { listUnknownCalls } from "toolrail";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { databases, openStore, scratchFile } from "../../test/support/databases.ts";

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const WORKER = fromRoot(`.cache/database-worker-${process.pid}.mjs`);
const range = (count) => Array.from({ length: count }, (_, index) => index);

// Over 200 processes start here, and from one file each starts several times sooner.
beforeAll(async () => {
  await build({
    entryPoints: [fromRoot("test/support/database-worker.ts")],
    outfile: WORKER,
    bundle: true,
    platform: "node",
    format: "esm",
    external: ["pg", "libsql", "yaml"],
  });
  return () => rmSync(WORKER);
});

function fleet(location, limit) {
  const ledger = scratchFile("ledger");
  writeFileSync(ledger, "");
  const policy = { version: 1, name: "payments", rules: { cap: { tools: "pay", limit } } };
  function start(job) {
    const child = fork(WORKER, [JSON.stringify({ location, ledger, policy, ...job })], {
      execArgv: [],
    });
    onTestFinished(() => void child.kill());
    const messages = [];
    child.on("message", (message) => messages.push(message));
    return { child, ended: once(child, "close").then(([code, signal]) => ({ ending: signal ?? code, messages })) };
  }
  return { start, paid: () => readFileSync(ledger, "utf8").split("\n").filter(Boolean) };
}

for (const { name, skip, create } of databases) {
  describe.skipIf(skip)(`processes that share ${name}`, { timeout: 900_000 }, () => {
    it("run exactly 100 of the 2,000 calls that 8 of them race at a limit of 100", async () => {
      const { start, paid } = fleet(await create(), { max: 100, scope: "shared" });
      const workers = range(8).map((worker) => start({ race: range(250).map((call) => `${worker}-${call}`) }));
      await Promise.all(workers.map(({ child, ended }) => Promise.race([once(child, "message"), ended])));
      for (const { child } of workers) child.send("go");
      const outcomes = (await Promise.all(workers.map(({ ended }) => ended))).flatMap(({ messages }) => messages[1]);

      expect(paid()).toHaveLength(100);
      expect(outcomes.filter((outcome) => outcome === "succeeded")).toHaveLength(100);
      expect(outcomes.filter((outcome) => outcome === "cap")).toHaveLength(1900);
      expect(new Set(paid().map((invoice) => invoice[0])).size, "the processes that won a call").toBeGreaterThan(1);
    });

    it("never repeat a side effect when one is killed between claim and result, 100 times over", async () => {
      const location = await create();
      const { start, paid } = fleet(location, { max: 1, per: "invoice", count: "successes", scope: "shared" });
      // Each process first retries the payment that the one before it died in, then dies in its own.
      async function chain(lane) {
        for (const round of range(26)) {
          const retry = round > 0 && `${lane}-${round - 1}`;
          const crash = round < 25 && { invoice: `${lane}-${round}`, afterEffect: round % 5 !== 0 };
          const { ending, messages } = await start({ retry, crash }).ended;
          expect(ending).toBe(crash ? "SIGKILL" : 0);
          if (retry) expect(messages).toEqual([["call.replayed", "cap", "cap"]]);
        }
      }
      await Promise.all(range(4).map(chain));

      const reached = range(4).flatMap((lane) => range(25).flatMap((round) => (round % 5 ? `${lane}-${round}` : [])));
      expect(paid().sort()).toEqual(reached.sort());
      expect(await listUnknownCalls(openStore(location))).toHaveLength(100);
    });
  });
}
