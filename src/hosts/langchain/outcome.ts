import type { BaseMessage } from "@langchain/core/messages";
import { ReducedValue } from "@langchain/langgraph";
import { z } from "zod";
import type { TurnEnd } from "../../engine/turn.ts";
import { UsageError } from "../../errors.ts";
import { isRecord } from "../../json.ts";
import { type Thought, readThoughts as thoughtsIn } from "../../ledger/thoughts.ts";
import type { Opened } from "./agent.ts";
import { type ApprovalRequest, approvalInterrupts, type Interrupted } from "./approvals.ts";
import { isUserMessage } from "./messages.ts";

export type { TurnEnd };

/** Only `final` has a report. `unfinished`: something other than toolrail interrupted or ended the run. */
export type TurnOutcome =
  | TurnEnd
  | { readonly status: "waiting"; readonly requests: readonly ApprovalRequest[] }
  | { readonly status: "unfinished" };

/** What the application may read, since private state is left out of a run's result. No decision depends on it. */
export interface Summary {
  readonly ended?: TurnEnd;
  /** The id of the user message whose turn ended so. */
  readonly user?: string;
  /** As JSON text, like the saved state: they hold arguments that the model wrote. */
  readonly thoughts?: string;
}

export interface RunResult {
  readonly messages?: readonly BaseMessage[];
  readonly toolrail?: Summary | undefined;
  readonly __interrupt__?: unknown;
}

/** A run's result, or a snapshot from `getState`. */
type ResultOrSnapshot = RunResult | { readonly values: RunResult; readonly tasks: NonNullable<Interrupted["tasks"]> };

function valuesOf(run: ResultOrSnapshot): RunResult {
  const values = "tasks" in run && "values" in run && !("messages" in run) ? run.values : (run as RunResult);
  if (isRecord(values.toolrail) && "parts" in values.toolrail) {
    throw new UsageError('This is the state of a hand-built graph. Import this function from "toolrail/langgraph".');
  }
  return values;
}

export const summaryField = new ReducedValue(z.custom<Summary>(isRecord).optional(), {
  reducer: (current, update) => update ?? current,
});

/** Nothing, if there is nothing to tell. */
export async function summarize(
  opened: Opened,
  messages: readonly BaseMessage[],
  ended?: TurnEnd,
): Promise<Summary | undefined> {
  const thoughts = await thoughtsOf(opened);
  if (!ended && thoughts.length === 0) return undefined;
  return {
    ...(ended && { ended, user: messages.findLast(isUserMessage)?.id }),
    ...(thoughts.length > 0 && { thoughts: JSON.stringify(thoughts) }),
  };
}

async function thoughtsOf({ boundPolicy, conversation, isStored }: Opened): Promise<Thought[]> {
  if (!boundPolicy.thinkTool) return [];
  // A store that is down has been reported already, and must not cost the turn its answer.
  return isStored ? conversation.thoughts().catch(() => []) : thoughtsIn(conversation.snapshot());
}

/** How the turn stands after a run. */
export function readOutcome(run: ResultOrSnapshot): TurnOutcome {
  const result = valuesOf(run);
  const requests = approvalInterrupts(run).flatMap((each) => each.requests);
  if (requests.length > 0) return { status: "waiting", requests };
  const { ended, user } = result.toolrail ?? {};
  // Other middleware can end a run before toolrail sees its message, which leaves the last turn's outcome in place.
  const isCurrent = result.messages === undefined || result.messages.findLast(isUserMessage)?.id === user;
  return ended && isCurrent && !result.__interrupt__ ? ended : { status: "unfinished" };
}

/** The conversation's latest 50 thoughts in order, each with the calls that it led to. */
export function readThoughts(run: ResultOrSnapshot): Thought[] {
  return JSON.parse(valuesOf(run).toolrail?.thoughts ?? "[]");
}
