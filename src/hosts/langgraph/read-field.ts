import type { BaseMessage } from "@langchain/core/messages";
import * as agent from "../langchain/outcome.ts";
import { readPart } from "./field.ts";

/** The result of `invoke`, a node's state, or the `values` of a snapshot. */
interface GraphResult {
  readonly toolrail?: unknown;
  readonly messages?: readonly BaseMessage[];
  readonly __interrupt__?: unknown;
}

/** How the turn stands. `name` is that of a report node, or the one given to `toolrailNodes`. */
export function readOutcome(result: GraphResult, name = ""): agent.TurnOutcome {
  const toolrail = readPart(result, name);
  // A report node's turn answers none of the graph's messages.
  return agent.readOutcome({
    ...result,
    toolrail,
    messages: toolrail?.user === undefined ? undefined : result.messages,
  });
}

/** An agent's thoughts in order, each with the calls that it led to. */
export function readThoughts(result: GraphResult, name = ""): ReturnType<typeof agent.readThoughts> {
  return agent.readThoughts({ toolrail: readPart(result, name) });
}
