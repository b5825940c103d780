import type { BaseCheckpointSaver, LangGraphRunnableConfig } from "@langchain/langgraph";

/** LangGraph applies the writes of this task whenever it loads their checkpoint. */
const NO_TASK = "00000000-0000-0000-0000-000000000000";

/** Nodes that fail in one step take turns, since they add to one list of writes. */
const lastAppend = new WeakMap<BaseCheckpointSaver, Promise<unknown>>();

/**
 * Saves an update for a node that is about to throw, the only way to keep its plain edges from being followed.
 * Each key must bear being written twice.
 */
export async function writeBeforeError(config: LangGraphRunnableConfig, update: object): Promise<void> {
  const { __pregel_send: send, __pregel_checkpointer: saver, ...place } = config.configurable ?? {};
  const writes = Object.entries(update);
  // For this run, which goes on if the node has an error handler.
  send?.(writes);

  // For the next run, whose input drops the writes of a step that did not end.
  const checkpoint_ns = String(place.checkpoint_ns).split("|").slice(0, -1).join("|");
  const checkpoint_id = place.checkpoint_map?.[checkpoint_ns];
  if (!saver || checkpoint_id === undefined) return;
  const configurable = { thread_id: place.thread_id, checkpoint_ns, checkpoint_id };
  const append = (): Promise<void> => appendWrites(saver, { configurable }, writes);
  const appended = (lastAppend.get(saver) ?? Promise.resolve()).then(append, append);
  lastAppend.set(saver, appended);
  await appended;
}

/** A checkpointer drops a write whose position is taken, and a key with no reducer takes only one. */
async function appendWrites(
  saver: BaseCheckpointSaver,
  at: LangGraphRunnableConfig,
  writes: [string, unknown][],
): Promise<void> {
  const { pendingWrites = [] } = (await saver.getTuple(at)) ?? {};
  const taken = pendingWrites.filter(([task]) => task === NO_TASK).map(([, key]) => key);
  const padding = taken.map((): [string, unknown] => ["toolrail", null]);
  const fresh = writes.filter(([key]) => key === "toolrail" || !taken.includes(key));
  await saver.putWrites(at, [...padding, ...fresh], NO_TASK);
}
