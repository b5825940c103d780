import { MemorySaver } from "@langchain/langgraph";
import { expect, it } from "vitest";
import { agentWith, call, PAY_ONCE, say, thread } from "../../../test/support/langchain-agent.ts";
import { get } from "../../../test/support/store-entries.ts";
import { fallbackStore } from "./fallback-store.ts";

it("beside a MemorySaver, a full store forgets only deleted threads, so a rewind pays no second time", async () => {
  const checkpointer = new MemorySaver();
  const store = fallbackStore(checkpointer, 8);
  const script = ({ messages }) => (messages.at(-1).type === "human" ? call("pay") : "Done.");
  const { agent, ran } = agentWith({ rules: PAY_ONCE }, script, { checkpointer, options: { store } });
  for (const id of ["a/1", "deleted"]) await agent.invoke(say(), thread(id));
  await checkpointer.deleteThread("deleted");
  for (const id of ["b", "c", "d", "e"]) await agent.invoke(say(), thread(id));

  let first: object | undefined;
  for await (const { next, config } of agent.getStateHistory(thread("a/1")))
    if (next.includes("model_request")) first = config;
  await agent.invoke(null, first);
  expect(ran).toHaveLength(6);
  expect(await get(store, "conversation:deleted", "head")).toBeUndefined();
});
