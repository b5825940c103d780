import { airlineAgent, type Driver, inMemoryStore, noStore, type Player } from "../airline/players.ts";
import { repeatableVisit, type ScriptedCall } from "../airline/visit.ts";
import { type Contender, race } from "../harness/race.ts";
import { compare, formatTime, type Row } from "../harness/table.ts";

const LIMIT = 1.5;
const VISITS_A_BATCH = 40;
const LONG_HISTORY = 100_000;

/** Every contender walks through these same customers, so that none finds its data in a warmer cache. */
function customers(): { all: ScriptedCall[][]; next(): ScriptedCall[] } {
  const count = Math.ceil(LONG_HISTORY / repeatableVisit(0).length);
  const all = Array.from({ length: count }, (_, customer) => repeatableVisit(customer));
  let served = 0;
  return { all, next: () => all[served++ % count] as ScriptedCall[] };
}

async function serve(players: readonly Player[], next: () => ScriptedCall[]): Promise<number> {
  let calls = 0;
  for (const play of players) {
    const script = next();
    await play(script);
    calls += script.length;
  }
  return calls;
}

/** Times one visit in each of many conversations that have had ten calls. */
function afterTen(driver: Driver, otherRules = 0): Contender {
  const agent = airlineAgent(otherRules);
  const { all, next } = customers();
  const history = repeatableVisit(all.length).slice(0, 10);
  let players: Player[] = [];
  return {
    async prepare() {
      players = await driver(agent, VISITS_A_BATCH);
      for (const play of players) await play(history);
    },
    run: () => serve(players, next),
  };
}

/** Times further visits in one conversation that has already served every customer. */
async function afterMany(driver: Driver): Promise<Contender> {
  const { all, next } = customers();
  const [play] = (await driver(airlineAgent(), 1)) as [Player];
  for (const script of all) await play(script);
  return { run: () => serve(Array(VISITS_A_BATCH).fill(play), next) };
}

export const contenders = {
  short: () => afterTen(noStore),
  long: () => afterMany(noStore),
  wide: () => afterTen(noStore, 1000),
  shortStored: () => afterTen(inMemoryStore),
  longStored: () => afterMany(inMemoryStore),
  wideStored: () => afterTen(inMemoryStore, 1000),
};

export async function measure(): Promise<Row[]> {
  const times = await race(import.meta.url, contenders);
  const variants = [
    ["no store", times.short, times.long, times.wide],
    ["`memoryStore`", times.shortStored, times.longStored, times.wideStored],
  ] as const;
  return variants.flatMap(([store, short, long, wide]) => [
    { measure: `A call after 10 calls, ${store}`, figure: formatTime(short) },
    {
      measure: `A call after 100,000 calls, ${store}`,
      figure: formatTime(long),
      ...compare(long.median / short.median, "after 10", LIMIT),
    },
    {
      measure: `A call with 1,000 rules on other tools, ${store}`,
      figure: formatTime(wide),
      ...compare(wide.median / short.median, "without them", LIMIT),
    },
  ]);
}
