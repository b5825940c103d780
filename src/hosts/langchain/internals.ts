import type { RunnableConfig } from "@langchain/core/runnables";
import { type BaseCheckpointSaver, getConfig } from "@langchain/langgraph";
import { SetupError } from "../../errors.ts";
import { isRecord } from "../../json.ts";

// All that toolrail relies on in LangGraph and that LangGraph does not document. A shape that is not known stops the run.

type TaskConfig = { readonly configurable?: Record<string, unknown> } | undefined;

/** A task's resume values, which LangGraph hands to its interrupts by position. */
export interface Scratchpad {
  readonly resume: unknown[];
  readonly interruptCounter: number;
  nullResume?: unknown;
}

/** LangGraph applies the writes of this task whenever it loads their checkpoint. */
export const NO_TASK = "00000000-0000-0000-0000-000000000000";

function unknownShape(what: string): SetupError {
  return new SetupError(
    `toolrail can't read ${what} in this version of @langchain/langgraph, so it can't keep its guarantees. Upgrade toolrail, or install a version that it supports.`,
  );
}

/** Any one sign will do, so that no single renamed key makes a graph pass for plain code. */
function isInGraph(config: RunnableConfig | undefined): boolean {
  const { langgraph_node, langgraph_step } = config?.metadata ?? {};
  return (langgraph_node ?? langgraph_step ?? config?.configurable?.__pregel_send) !== undefined;
}

/** The running task's place among those that were sent together. Nothing for a plain node, or outside a graph. */
export function sendIndex(config: RunnableConfig | undefined = getConfig()): unknown {
  return taskPath(config)?.[0] === "__pregel_push" ? taskPath(config)?.[1] : undefined;
}

/** A prebuilt ToolNode runs a whole batch in one task, unless each call is sent to it. */
export function sharesTask(config: RunnableConfig | undefined = getConfig()): boolean {
  return taskPath(config)?.[0] === "__pregel_pull";
}

function taskPath(config: RunnableConfig | undefined): readonly unknown[] | undefined {
  if (!isInGraph(config)) return undefined;
  const path = config?.metadata?.langgraph_path;
  if (Array.isArray(path) && (path[0] === "__pregel_pull" || path[0] === "__pregel_push")) return path;
  throw unknownShape("how a task was started");
}

export function scratchpadOf(config: RunnableConfig | undefined): Scratchpad | undefined {
  if (!isInGraph(config)) return undefined;
  const pad: unknown = config?.configurable?.__pregel_scratchpad;
  if (isRecord(pad) && Array.isArray(pad.resume) && typeof pad.interruptCounter === "number") {
    // An interrupt that takes `nullResume` moves it to `resume`.
    if ("nullResume" in pad || pad.resume.length > 0) return pad as unknown as Scratchpad;
  }
  throw unknownShape("a task's resume values");
}

/** Were it renamed, an approval and a lasting limit would each stop with a request for one. */
export function checkpointerOf(config: TaskConfig): BaseCheckpointSaver | undefined {
  return (config?.configurable?.__pregel_checkpointer as BaseCheckpointSaver | undefined) || undefined;
}

/** The namespace of the graph that a node is in. A subgraph's holds the id of its task, unless it keeps its state. */
export function graphNamespace(config: TaskConfig): string {
  const namespace = config?.configurable?.checkpoint_ns;
  if (typeof namespace !== "string") throw unknownShape("a node's namespace");
  return namespace.split("|").slice(0, -1).join("|");
}

/** The checkpoint that a node's step started from. */
export function checkpointOf(config: TaskConfig): RunnableConfig | undefined {
  const { thread_id, checkpoint_map } = config?.configurable ?? {};
  const checkpoint_ns = graphNamespace(config);
  const checkpoint_id = isRecord(checkpoint_map) ? checkpoint_map[checkpoint_ns] : undefined;
  return checkpoint_id === undefined ? undefined : { configurable: { thread_id, checkpoint_ns, checkpoint_id } };
}

/** Adds to the task's writes, as LangGraph's `pushMessage` does. Middleware further out can't drop these. */
export function writeChannels(config: TaskConfig, values: object): void {
  const send = config?.configurable?.__pregel_send;
  if (typeof send !== "function") throw new SetupError("toolrail only works inside a createAgent or StateGraph run.");
  send(Object.entries(values));
}

/** Reads keys of the graph's state, whatever input the node was given. */
export function readChannels(config: TaskConfig, keys: string[]): Record<string, unknown> {
  return readerOf(config)(keys);
}

/** A declared key that has no value yet reads as null. Reading any other throws. */
export function hasChannel(config: TaskConfig, key: string): boolean {
  const read = readerOf(config);
  try {
    read(key);
    return true;
  } catch {
    return false;
  }
}

function readerOf(config: TaskConfig): (keys: string | string[]) => Record<string, unknown> {
  const read = config?.configurable?.__pregel_read;
  if (typeof read !== "function") throw new SetupError("toolrail's nodes only work inside a StateGraph.");
  return read as ReturnType<typeof readerOf>;
}
