import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { SetupError } from "../../errors.ts";

/** Reads keys of the graph's state, whatever input the node was given. */
export function readChannels(config: LangGraphRunnableConfig, keys: string[]): Record<string, unknown> {
  const read = config.configurable?.__pregel_read;
  if (typeof read !== "function") throw new SetupError("toolrail's nodes only work inside a StateGraph.");
  return read(keys);
}

/** A declared key that has no value yet reads as null. Reading any other throws. */
export function hasChannel(config: LangGraphRunnableConfig, key: string): boolean {
  readChannels(config, []);
  try {
    config.configurable?.__pregel_read(key);
    return true;
  } catch {
    return false;
  }
}
