import { Command, MemorySaver, ReducedValue, StateSchema } from "@langchain/langgraph";
import { type AgentMiddleware, createMiddleware, toolCallLimitMiddleware } from "langchain";
// The zod that the frameworks use.
import { z } from "../../node_modules/zod/index.js";
import { importBuilt } from "../harness/built.ts";
import type { Figure } from "../harness/figure.ts";
import type { Contender, Contenders } from "../harness/race.ts";
import { compare, formatTime, type Row } from "../harness/table.ts";
import { ShopAgent } from "./agent.ts";
import { WORKLOADS, type Workload, withForbiddenCall } from "./workloads.ts";

const { toolrailMiddleware } = await importBuilt("hosts/langchain/index.js");

const TIMES_BARE = 1.25;
const TIMES_LIMITER = 0.9;

const field = new ReducedValue(z.string().optional(), { reducer: (current, update) => update ?? current });

const MIDDLEWARE = {
  bare: (): AgentMiddleware[] => [],
  // What LangChain charges for the hooks and the two fields of state that toolrail uses.
  hooks: (): AgentMiddleware[] => [
    createMiddleware({
      name: "hooks",
      stateSchema: new StateSchema({ _saved: field, summary: field }),
      beforeAgent: () => ({ _saved: "" }),
      async wrapModelCall(request, handler) {
        await handler(request);
        return new Command({ update: { _saved: "step" } });
      },
      wrapToolCall: (request, handler) => handler(request),
    }),
  ],
  limiter: ({ calls }: Workload): AgentMiddleware[] => [toolCallLimitMiddleware({ runLimit: calls.length })],
  toolrail: ({ policy }: Workload): AgentMiddleware[] => [toolrailMiddleware(policy)],
};

type Kind = keyof typeof MIDDLEWARE;

export interface Setting {
  readonly workload: keyof typeof WORKLOADS;
  readonly isSaved: boolean;
}

export const SETTINGS: readonly Setting[] = (["shop", "oneTool"] as const).flatMap((workload) =>
  [false, true].map((isSaved) => ({ workload, isSaved })),
);

export function nameOf(kind: Kind, { workload, isSaved }: Setting): string {
  return `${workload}-${kind}${isSaved ? "-saved" : ""}`;
}

async function runs(kind: Kind, { workload: name, isSaved }: Setting): Promise<Contender> {
  const workload = WORKLOADS[name];
  const checkpointer = isSaved ? new MemorySaver() : undefined;
  const agent = new ShopAgent(MIDDLEWARE[kind](workload), checkpointer);
  let threads = 0;
  const thread = (): string | undefined => checkpointer && `thread_${threads}`;
  await agent.play(withForbiddenCall(workload, kind === "limiter" || kind === "toolrail"), thread());
  return {
    async prepare() {
      await checkpointer?.deleteThread(thread() as string);
      threads++;
    },
    async run() {
      await agent.play(workload.calls, thread());
      return 1;
    },
  };
}

export const contenders: Contenders<string> = Object.fromEntries(
  SETTINGS.flatMap((setting) =>
    (Object.keys(MIDDLEWARE) as Kind[]).map((kind) => [nameOf(kind, setting), () => runs(kind, setting)]),
  ),
);

export function rowsOf(way: string, setting: Setting, times: Record<string, Figure>): Row[] {
  const { label } = WORKLOADS[setting.workload];
  const measure = `\`createAgent\`, ${label}, ${setting.isSaved ? "`MemorySaver`" : "no checkpointer"}, ${way}`;
  const [bare, limiter, toolrail] = (["bare", "limiter", "toolrail"] as const).map(
    (kind) => times[nameOf(kind, setting)],
  ) as [Figure, Figure, Figure];
  const row = (what: string, time: Figure, limit?: number): Row => ({
    measure: `${measure}: ${what}`,
    figure: formatTime(time),
    ...compare(time.median / bare.median, "bare", limit),
  });
  const hooks = times[nameOf("hooks", setting)];
  return [
    { measure: `${measure}: bare`, figure: formatTime(bare) },
    ...(hooks ? [row("hooks that do nothing", hooks)] : []),
    row("one `toolCallLimitMiddleware`", limiter),
    row("toolrail", toolrail, TIMES_BARE),
    {
      measure: `${measure}: toolrail against the limiter`,
      figure: "",
      ...compare(toolrail.median / limiter.median, "the limiter", TIMES_LIMITER),
    },
  ];
}
