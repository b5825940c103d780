import { END, type LangGraphRunnableConfig } from "@langchain/langgraph";
import { SetupError } from "../../errors.ts";
import { type Field, readPart } from "./field.ts";

export interface StopOnSignalOptions<Stop extends string> {
  /** The report nodes that have just run. Default: the node that the edge leaves. */
  readonly from?: readonly string[];
  /** Where to go on a signal. Default: `END`. */
  readonly to?: Stop;
}

/** A conditional edge: it ends the team if a report node's accepted answer has the stop signal, or else goes to `next`. */
export function stopOnSignal<const Next extends string, const Stop extends string = typeof END>(
  next: Next,
  { from, to = END as Stop }: StopOnSignalOptions<Stop> = {},
): (state: { readonly toolrail: Field }, config: LangGraphRunnableConfig) => Next | Stop {
  return (state, config) => {
    const signals = (from ?? [String(config.metadata?.langgraph_node)]).map((name) => {
      const ended = readPart(state, name)?.ended;
      if (ended) return ended.status === "final" && ended.signal;
      throw new SetupError(
        `stopOnSignal found no finished report node named ${name}. Put it on the edge that leaves a report node, ` +
          "or list the nodes that have just run in `from`.",
      );
    });
    return signals.some(Boolean) ? to : next;
  };
}
