import { isRecord } from "../../json.ts";
import { checkpointerOf, graphNamespace } from "./internals.ts";
import type { Place } from "./place.ts";
import { mergeSaved, readSaved, writeSaved } from "./saved-state.ts";

/** Between a batch and the next turn's first request lie only the input and the hooks of middleware. */
const CHECKPOINTS = 32;

/**
 * What the finished calls of an abandoned step have spent and banned. A new user message drops their writes from the
 * state, and after a restart no store in this process knows of them. The checkpointer still has them.
 */
export async function abandonedWrites({ config, scope = "" }: Place, step: string): Promise<string | undefined> {
  const [checkpointer, thread_id] = [checkpointerOf(config), config.configurable?.thread_id];
  if (!checkpointer || thread_id === undefined) return undefined;
  const graph = { configurable: { thread_id, checkpoint_ns: graphNamespace(config) } };
  const checkpoints = checkpointer.list(graph, { limit: CHECKPOINTS });
  let found: string | undefined;
  for await (const { pendingWrites = [] } of checkpoints) {
    for (const [, channel, value] of pendingWrites) {
      const text = savedIn(channel, value, scope);
      if (typeof text !== "string" || !text.includes(step)) continue;
      const { conversation, note } = readSaved(text);
      // Results are kept for a turn. The model never saw these, so they must not become evidence.
      if (conversation && !note)
        found = mergeSaved(found, writeSaved({ conversation: { ...conversation, turnCells: {} } }));
    }
    if (found) break;
  }
  return found;
}

/** The middleware writes text to its key, and a graph's nodes a Map by the agent's name. */
function savedIn(channel: string, value: unknown, name: string): unknown {
  if (channel === "_toolrail") return value;
  const change: unknown = channel === "toolrail" && value instanceof Map && value.get(name);
  return isRecord(change) && change.saved;
}
