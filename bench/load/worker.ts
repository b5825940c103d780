// One process of the load test. It plays its conversations until the time is up, and sends back what it saw.
import { setTimeout } from "node:timers/promises";
import type { Execute } from "../../src/runtime/calls.ts";
import { importBuilt } from "../harness/built.ts";

const { definePolicy, openConversation } = await importBuilt("index.js");
const { postgresStore } = await importBuilt("stores/postgres.js");

export interface Job {
  readonly url: string;
  /** Names the policy, and so its shared limit. */
  readonly name: string;
  readonly conversations: readonly string[];
  readonly seconds: number;
  /** The model's mean time for a step. */
  readonly thinkMs: number;
  readonly limit: number;
}

export interface Seen {
  /** For each call, the milliseconds of its `runStep`. The tools take none. */
  readonly added: number[];
  /** The payments that ran under the limit, which covers every other conversation. */
  readonly paid: number;
  readonly overLimit: number;
  /** The heap in use after a collection, at each tenth of the time. */
  readonly heap: number[];
}

async function play({ url, name, conversations, seconds, thinkMs, limit }: Job): Promise<Seen> {
  const policy = definePolicy({
    version: 1,
    name,
    rules: {
      looked: { tools: "pay", after: { tool: "look", same: "id", where: "args.amount <= prior.result.total" } },
      once: { tools: "pay", limit: { max: 1, per: "id", scope: "turn" } },
      // Never reached, so that payments contend for one total to the end.
      budget: { tools: "pay", limit: { max: 1e9, sum: "args.amount", scope: "shared" } },
      overall: { tools: "pay", when: "args.isCapped", limit: { max: limit, scope: "shared" } },
    },
  });
  // On an overloaded machine this measures the wait. With the default time-out, calls would be refused.
  const store = postgresStore(url, { timeoutMs: 60_000 });
  const end = performance.now() + seconds * 1000;
  const added: number[] = [];
  const heap: number[] = [];
  let [paid, overLimit] = [0, 0];
  const execute: Execute = ({ tool, args }) => {
    if (tool === "pay" && args.isCapped) paid++;
    return { total: 100 };
  };

  async function converse(id: string, place: number): Promise<void> {
    for (let turn = 0; performance.now() < end; turn++) {
      // Opened anew for each turn, as by a server.
      const conversation = openConversation(policy, { tools: ["look", "pay"], store, id });
      for (const tool of ["look", "pay"]) {
        await setTimeout(Math.random() * 2 * thinkMs);
        if (tool === "look") await conversation.startTurn();
        const start = performance.now();
        const args = { id: turn % 10, amount: 5, isCapped: place % 2 === 0 };
        const { results } = await conversation.runStep([{ tool, args }], execute);
        added.push(performance.now() - start);
        const refusedBy = results[0]?.decision.rules.join();
        if (refusedBy === "overall") overLimit++;
        else if (refusedBy !== "") throw new Error(`${tool} was refused by ${refusedBy}.`);
      }
    }
  }

  async function watchHeap(): Promise<void> {
    for (let tenth = 9; tenth >= 0; tenth--) {
      await setTimeout(Math.max(0, end - tenth * seconds * 100 - performance.now()));
      globalThis.gc?.();
      heap.push(process.memoryUsage().heapUsed);
    }
  }

  await Promise.all([watchHeap(), ...conversations.map(converse)]);
  await store.close();
  return { added, paid, overLimit, heap };
}

process.once("message", async (job: Job) => process.send?.(await play(job), () => process.disconnect()));
process.send?.("ready");
