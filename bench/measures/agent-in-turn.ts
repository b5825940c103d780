import { inTurn } from "../harness/in-turn.ts";
import type { Row } from "../harness/table.ts";
import { contenders, nameOf, rowsOf, SETTINGS } from "../shop/langchain-contenders.ts";

export { contenders };

export async function measure(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const setting of SETTINGS) {
    const names = (["bare", "hooks", "limiter", "toolrail"] as const).map((kind) => nameOf(kind, setting));
    rows.push(...rowsOf("in turn", setting, await inTurn(import.meta.url, names)));
  }
  return rows;
}
