import { MemorySaver } from "@langchain/langgraph";
import { type AgentMiddleware, createMiddleware, toolCallLimitMiddleware } from "langchain";
import type { ScriptedCall } from "../airline/visit.ts";
import { importBuilt } from "../harness/built.ts";
import { type Contender, race } from "../harness/race.ts";
import { compare, formatTime, type Row } from "../harness/table.ts";
import { ShopAgent } from "../shop/agent.ts";
import { call, shopPolicy, turn } from "../shop/turn.ts";

const { toolrailMiddleware } = await importBuilt("hosts/langchain/index.js");

const LIMIT = 1.15;
const SCRIPT = turn(0);

const MIDDLEWARE = {
  bare: (): AgentMiddleware[] => [],
  // What LangChain charges for the hooks that toolrail uses.
  hooks: (): AgentMiddleware[] => [
    createMiddleware({
      name: "hooks",
      beforeAgent: () => undefined,
      wrapModelCall: (request, handler) => handler(request),
      wrapToolCall: (request, handler) => handler(request),
    }),
  ],
  limiter: (): AgentMiddleware[] => [toolCallLimitMiddleware({ runLimit: SCRIPT.length })],
  toolrail: (): AgentMiddleware[] => [toolrailMiddleware(shopPolicy)],
};

async function runs(kind: keyof typeof MIDDLEWARE, checkpointer?: MemorySaver): Promise<Contender> {
  const agent = new ShopAgent(MIDDLEWARE[kind](), checkpointer);
  let threads = 0;
  const thread = (): string | undefined => checkpointer && `thread_${threads}`;
  // The timed script breaks no rule, so first show that the limiter and toolrail are in force:
  // both must stop this 21st call.
  const tooMuch: ScriptedCall = {
    ...call("refund_order", { order_id: "order_9", amount: 900 }),
    status: kind === "limiter" || kind === "toolrail" ? "refused" : "succeeded",
  };
  await agent.play([...SCRIPT, tooMuch], thread());
  return {
    async prepare() {
      await checkpointer?.deleteThread(thread() as string);
      threads++;
    },
    async run() {
      await agent.play(SCRIPT, thread());
      return 1;
    },
  };
}

export const contenders = {
  bare: () => runs("bare"),
  hooks: () => runs("hooks"),
  limiter: () => runs("limiter"),
  toolrail: () => runs("toolrail"),
  bareSaved: () => runs("bare", new MemorySaver()),
  hooksSaved: () => runs("hooks", new MemorySaver()),
  limiterSaved: () => runs("limiter", new MemorySaver()),
  toolrailSaved: () => runs("toolrail", new MemorySaver()),
};

export async function measure(): Promise<Row[]> {
  const times = await race(import.meta.url, contenders, { warmUpMs: 10_000, roundMs: 300, rounds: 15 });
  const variants = [
    ["no checkpointer", times.bare, times.hooks, times.limiter, times.toolrail],
    ["`MemorySaver`", times.bareSaved, times.hooksSaved, times.limiterSaved, times.toolrailSaved],
  ] as const;
  return variants.flatMap(([saver, bare, hooks, limiter, toolrail]): Row[] => {
    const measure = `20 rounds of \`createAgent\`, ${saver}`;
    return [
      { measure: `${measure}: bare`, figure: formatTime(bare) },
      {
        measure: `${measure}: hooks that do nothing`,
        figure: formatTime(hooks),
        ...compare(hooks.median / bare.median, "bare"),
      },
      {
        measure: `${measure}: one \`toolCallLimitMiddleware\``,
        figure: formatTime(limiter),
        ...compare(limiter.median / bare.median, "bare"),
      },
      {
        measure: `${measure}: toolrail, ten rules`,
        figure: formatTime(toolrail),
        ...compare(toolrail.median / bare.median, "bare", LIMIT),
      },
      {
        measure: `${measure}: toolrail against the limiter`,
        figure: "",
        ...compare(toolrail.median / limiter.median, "the limiter"),
        target: { text: "below it", met: toolrail.median < limiter.median },
      },
    ];
  });
}
