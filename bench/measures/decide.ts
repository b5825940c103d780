import { airlineAgent, type Driver, engineAlone, inMemoryStore, noStore, type Player } from "../airline/players.ts";
import { visit } from "../airline/visit.ts";
import type { Figure } from "../harness/figure.ts";
import { type Contender, race } from "../harness/race.ts";
import { formatNumber, formatTime, type Row } from "../harness/table.ts";
import { beeai, cedar } from "./peers.ts";

const CONVERSATIONS = 40;
const TIMES_FASTER = 3;

function visits(driver: Driver): Contender {
  const agent = airlineAgent();
  const scripts = Array.from({ length: CONVERSATIONS }, (_, customer) => visit(customer));
  const calls = scripts.flat().length;
  let players: Player[] = [];
  return {
    async prepare() {
      players = await driver(agent, CONVERSATIONS);
    },
    async run() {
      for (const [index, script] of scripts.entries()) await (players[index] as Player)(script);
      return calls;
    },
  };
}

function opening(): Contender {
  const agent = airlineAgent();
  return { run: async () => (await noStore(agent, CONVERSATIONS)).length };
}

/** The policy keys its evidence by `prior.result.reservation_id`, so any engine must parse these results. */
function parsing(): Contender {
  const calls = visit(0);
  const results = calls
    .filter(({ tool, status }) => status === "succeeded" && /^(get|book|update)_reservation/.test(tool))
    .map(({ output }) => output);
  return {
    run() {
      for (let round = 0; round < CONVERSATIONS; round++) {
        for (const text of results) if (!JSON.parse(text).reservation_id) throw new Error(`No id in ${text}`);
      }
      return CONVERSATIONS * calls.length;
    },
  };
}

export const contenders = {
  noStore: () => visits(noStore),
  memoryStore: () => visits(inMemoryStore),
  engine: () => visits(engineAlone),
  parsing,
  opening,
  cedar,
  beeai,
};

export async function measure(): Promise<Row[]> {
  const times = await race(import.meta.url, contenders, { warmUpMs: 5000 });
  const [peer, peerTime] = times.cedar.median <= times.beeai.median ? ["Cedar", times.cedar] : ["BeeAI", times.beeai];
  const row = (measure: string, time: Figure, hasTarget: boolean): Row => {
    const speed = peerTime.median / time.median;
    return {
      measure,
      figure: formatTime(time),
      ratio: `${formatNumber(speed)}× as fast as ${peer}`,
      target: hasTarget ? { text: `${TIMES_FASTER}× as fast`, met: speed >= TIMES_FASTER } : undefined,
    };
  };
  return [
    row("Decide and record a call: `runStep`, no store", times.noStore, true),
    row("Decide and record a call: `runStep`, `memoryStore`", times.memoryStore, false),
    row("Decide and record a call: the engine alone", times.engine, false),
    row("Part of each: `JSON.parse` of the results that name a reservation", times.parsing, false),
    { measure: "Cedar, one preparsed condition", figure: formatTime(times.cedar) },
    { measure: "BeeAI, one `ConditionalRequirement`", figure: formatTime(times.beeai) },
    { measure: "Open a conversation and start its turn", figure: formatTime(times.opening) },
  ];
}
