import type { Policy } from "../../src/index.ts";
import { type Figure, mapNames } from "../harness/figure.ts";
import { inTurn } from "../harness/in-turn.ts";
import { type Contender, type Contenders, race } from "../harness/race.ts";
import { compare, formatTime, type Row } from "../harness/table.ts";
import type { ScriptedAgent } from "../shop/script.ts";
import { WORKLOADS, type Workload, withForbiddenCall } from "../shop/workloads.ts";

const TIMES_BARE = 1.25;
const SDKS = { "ai-sdk": "AI SDK", "openai-agents": "OpenAI Agents", mastra: "Mastra" };
const KINDS = ["bare", "toolrail"] as const;

async function runs(sdk: string, workload: Workload, isGuarded: boolean): Promise<Contender> {
  // Loaded only here, since one SDK's promise hooks would slow another.
  const { createShopAgent }: { createShopAgent(policy: Policy | undefined): ScriptedAgent } = await import(
    `../shop/${sdk}-agent.ts`
  );
  const agent = createShopAgent(isGuarded ? workload.policy : undefined);
  await agent.play(withForbiddenCall(workload, isGuarded));
  return { run: () => agent.play(workload.calls).then(() => 1) };
}

export const contenders: Contenders<string> = Object.fromEntries(
  Object.keys(SDKS).flatMap((sdk) =>
    Object.entries(WORKLOADS).flatMap(([name, workload]) =>
      KINDS.map((kind) => [`${sdk}-${name}-${kind}`, () => runs(sdk, workload, kind === "toolrail")]),
    ),
  ),
);

function apart(url: string, names: readonly string[]): Promise<Record<string, Figure>> {
  const picked = mapNames(names, (name) => contenders[name]);
  return race(url, picked, { warmUpMs: 5000, roundMs: 200 });
}

export async function measure(): Promise<Row[]> {
  const ways = [
    ["shop", "apart", apart],
    ["oneTool", "in turn", inTurn],
  ] as const;
  const rows: Row[] = [];
  for (const [sdk, title] of Object.entries(SDKS)) {
    for (const [workload, way, time] of ways) {
      const names = KINDS.map((kind) => `${sdk}-${workload}-${kind}`);
      const times: Record<string, Figure> = await time(import.meta.url, names);
      const [bare, toolrail] = names.map((name) => times[name]) as [Figure, Figure];
      const measure = `${title}, ${WORKLOADS[workload].label}, ${way}`;
      rows.push(
        { measure: `${measure}: bare`, figure: formatTime(bare) },
        {
          measure: `${measure}: toolrail`,
          figure: formatTime(toolrail),
          ...compare(toolrail.median / bare.median, "bare", TIMES_BARE),
        },
      );
    }
  }
  return rows;
}
