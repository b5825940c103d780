import type { BaseCheckpointSaver, LangGraphRunnableConfig } from "@langchain/langgraph";
import { checkpointerOf, checkpointOf, NO_TASK, writeChannels } from "../langchain/internals.ts";

/** Nodes that fail in one step take turns, since they add to one list of writes. */
const lastAppend = new WeakMap<BaseCheckpointSaver, Promise<unknown>>();

/**
 * Saves an update for a node that is about to throw, the only way to keep its plain edges from being followed.
 * Each key must bear being written twice.
 */
export async function writeBeforeError(config: LangGraphRunnableConfig, update: object): Promise<void> {
  // For this run, which goes on if the node has an error handler.
  writeChannels(config, update);

  // For the next run, whose input drops the writes of a step that did not end.
  const [saver, checkpoint] = [checkpointerOf(config), checkpointOf(config)];
  if (!saver || !checkpoint) return;
  const append = (): Promise<void> => appendWrites(saver, checkpoint, Object.entries(update));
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
