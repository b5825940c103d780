import type { BaseMessage } from "@langchain/core/messages";
import * as agent from "../langchain/outcome.ts";
import { EMPTY, readPart } from "./field.ts";

interface Values {
  readonly toolrail?: unknown;
  readonly messages?: readonly BaseMessage[];
  readonly __interrupt__?: unknown;
}

interface Snapshot {
  readonly values: Values;
  readonly tasks: readonly { readonly interrupts: readonly unknown[] }[];
}

/**
 * How the turn stands in a run's result, a node's state, or a snapshot from `getState`.
 * `name` is that of a report node, or the one given to `toolrailNodes`.
 */
export function readOutcome(run: Values | Snapshot, name = ""): agent.TurnOutcome {
  const values = valuesOf(run);
  const toolrail = readPart(values, name);
  // A report node's turn answers none of the graph's messages.
  const messages = toolrail?.user === undefined ? undefined : values.messages;
  return agent.readOutcome({ ...values, toolrail, messages });
}

/** An agent's thoughts in order, each with the calls that it led to. */
export function readThoughts(run: Values | Snapshot, name = ""): ReturnType<typeof agent.readThoughts> {
  return agent.readThoughts({ toolrail: readPart(valuesOf(run), name) });
}

function valuesOf(run: Values | Snapshot): Values {
  if ("toolrail" in run || !("tasks" in run)) return run as Values;
  const interrupts = run.tasks.flatMap((task) => task.interrupts);
  // A thread that has never run has no values at all.
  return { toolrail: EMPTY, ...run.values, __interrupt__: interrupts.length > 0 ? interrupts : undefined };
}
