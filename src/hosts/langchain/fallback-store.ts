import { MemorySaver } from "@langchain/langgraph";
import { besideCheckpointStore } from "../../state/memory-store.ts";
import type { Store } from "../../state/store.ts";

/** The store in this process for an agent that was given none. With no checkpointer, nothing can rewind. */
export function fallbackStore(checkpointer: object | undefined, maxEntries?: number): Store {
  if (!checkpointer) return besideCheckpointStore({ maxEntries });
  if (checkpointer instanceof MemorySaver)
    return besideCheckpointStore({ maxEntries, isInUse: (id) => hasThread(checkpointer, id) });
  let hasWarned = false;
  const onForget = (): void => {
    if (hasWarned) return;
    hasWarned = true;
    console.warn(
      "toolrail: the in-process store is full, and now forgets the idlest threads as a restart would. Rewinding one " +
        "can repeat its calls. To keep everything, pass a `store` from toolrail/sqlite or toolrail/postgres.",
    );
  };
  return besideCheckpointStore({ maxEntries, onForget });
}

/** A conversation's id is its thread's, perhaps with a slash and an agent's name after it. */
function hasThread({ storage }: MemorySaver, id: string): boolean {
  return id.split("/").some((_, last, parts) => Object.hasOwn(storage, parts.slice(0, last + 1).join("/")));
}
