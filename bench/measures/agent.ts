import { mapNames } from "../harness/figure.ts";
import { race } from "../harness/race.ts";
import type { Row } from "../harness/table.ts";
import { contenders, nameOf, rowsOf, SETTINGS } from "../shop/langchain-contenders.ts";

export { contenders };

export async function measure(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const setting of SETTINGS.filter(({ workload, isSaved }) => workload === "shop" || !isSaved)) {
    const names = (["bare", "hooks", "limiter", "toolrail"] as const).map((kind) => nameOf(kind, setting));
    const picked = mapNames(names, (name) => contenders[name]);
    const times = await race(import.meta.url, picked, { warmUpMs: 10_000, roundMs: 300, rounds: 15 });
    rows.push(...rowsOf("apart", setting, times));
  }
  return rows;
}
