import { MemorySaver } from "@langchain/langgraph";
import type { Conversation, Store } from "../../src/index.ts";
import { startPlaying } from "../airline/players.ts";
import type { ScriptedCall } from "../airline/visit.ts";
import { importBuilt } from "../harness/built.ts";
import { compare, formatBytes, type Row } from "../harness/table.ts";
import { ShopAgent } from "../shop/agent.ts";
import { OUTPUTS, shopPolicy, turn } from "../shop/turn.ts";

const { memoryStore, openConversation } = await importBuilt("index.js");
const { toolrailMiddleware } = await importBuilt("hosts/langchain/index.js");

const LIMIT = 1.5;
const tools = Object.keys(OUTPUTS);

interface Holder {
  playTurn(calls: readonly ScriptedCall[]): Promise<void>;
  /** All that it holds, as text. */
  read(): string | Promise<string>;
}

function turnsOf(conversation: Conversation): Holder["playTurn"] {
  return async (calls) => {
    const play = await startPlaying(conversation);
    await play(calls);
    const { status } = await conversation.answer("Done.");
    if (status !== "final") throw new Error(`The answer should be final, but its status is ${status}.`);
  };
}

function snapshot(): Holder {
  const conversation = openConversation(shopPolicy, { tools });
  return { playTurn: turnsOf(conversation), read: () => JSON.stringify(conversation.snapshot()) };
}

function stored(): Holder {
  const { store, read } = watchedStore();
  return { playTurn: turnsOf(openConversation(shopPolicy, { tools, store, id: "thread" })), read };
}

function checkpointed(): Holder {
  const checkpointer = new MemorySaver();
  const { store, read } = watchedStore();
  const agent = new ShopAgent([toolrailMiddleware(shopPolicy, { store })], checkpointer);
  return {
    // The messages are not toolrail's, and keeping them would only make this slow.
    playTurn: (calls) => agent.play(calls, "thread", { dropHistory: true }),
    async read() {
      const saved = (await checkpointer.get({ configurable: { thread_id: "thread" } }))?.channel_values._toolrail;
      if (typeof saved !== "string") throw new Error("The checkpoint holds no toolrail state.");
      return saved + read();
    },
  };
}

/** A memory store, and a way to read every entry in it. */
function watchedStore(): { store: Store; read(): string } {
  const store = memoryStore();
  const transact = store.transact.bind(store);
  const entries = new Map<string, unknown>();
  store.transact = (work) =>
    transact((read) => {
      const writes = work(read);
      for (const { space, key, value } of writes) {
        if (value === undefined) entries.delete(`${space} ${key}`);
        else entries.set(`${space} ${key}`, value);
      }
      return writes;
    });
  return { store, read: () => JSON.stringify([...entries]) };
}

async function growthOf(name: string, holder: Holder): Promise<Row> {
  let calls = 0;
  let turns = 0;
  const sizeAfter = async (total: number): Promise<number> => {
    while (calls < total) {
      const script = turn(turns++);
      await holder.playTurn(script);
      calls += script.length;
    }
    return Buffer.byteLength(await holder.read());
  };
  const [early, late] = [await sizeAfter(100), await sizeAfter(1000)];
  return {
    measure: `State after 1,000 calls on 10 entities: ${name}`,
    figure: formatBytes(late),
    ...compare(late / early, "after 100", LIMIT),
  };
}

export async function measure(): Promise<Row[]> {
  return [
    await growthOf("`snapshot()`", snapshot()),
    await growthOf("in a store", stored()),
    await growthOf("in a LangGraph checkpoint and the store beside it", checkpointed()),
  ];
}
