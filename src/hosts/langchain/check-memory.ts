import { MemorySaver } from "@langchain/langgraph";
import { SetupError } from "../../errors.ts";
import type { BoundPolicy } from "../../runtime/bound-policy.ts";
import { warnOnce } from "../../runtime/warn-once.ts";
import { checkpointerOf, graphNamespace } from "./internals.ts";
import { hasEarlierTurns } from "./messages.ts";
import { type Place, type RunConfig, threadOf } from "./place.ts";

const STORES =
  "Give toolrail a `store`: one from toolrail/postgres or toolrail/sqlite, or memoryStore() for a single process.";

/** Throws if the run's set-up would forget what a rule must remember. `isNew`: the state holds no conversation. */
export function checkMemory(boundPolicy: BoundPolicy, place: Place, hasStore: boolean, isNew: boolean): void {
  const { config, messages } = place;
  const hasThread = threadOf(config) !== undefined;
  if (hasThread && hasStore) return;
  const checkpointer = hasThread ? checkpointerOf(config) : undefined;
  if (hasThread) checkSurvivesCrash(boundPolicy, config);
  if (!isNew) return;
  const { needsEarlierTurns } = boundPolicy;
  if (needsEarlierTurns.length === 0) {
    const hasHistory = hasEarlierTurns(messages) || messages.some(({ type }) => type === "tool");
    if (!checkpointer && boundPolicy.needsEvidence && hasHistory) {
      warnOnce(
        "The input holds earlier turns, whose calls and words count as no evidence, since input can be forged. To keep evidence from run to run, give the agent a checkpointer and pass a thread_id.",
      );
    }
    return;
  }
  const unenforced = `${needsEarlierTurns.join(", ")} can't be enforced`;
  if (checkpointer && graphNamespace(config).includes(":")) {
    throw new SetupError(
      `This subgraph or subagent forgets its state after each run, so ${unenforced}. Give it \`checkpointer: true\`, or give toolrail a \`store\`.`,
    );
  }
  if (hasThread && !checkpointer)
    throw new SetupError(`The run has a thread_id, but nothing remembers the thread, so ${unenforced}. ${STORES}`);
  if (checkpointer || !hasEarlierTurns(messages)) return;
  throw new SetupError(
    `These messages hold earlier turns, but nothing remembers what was called in them, so ${unenforced}. ` +
      "Pass `configurable: { thread_id }` with each run, and give the agent a checkpointer or toolrail a " +
      "`store`. If the earlier turns are only examples, move them to the system prompt.",
  );
}

/** For a thread with no `store`. */
export function checkSurvivesCrash(boundPolicy: BoundPolicy, config: RunConfig): void {
  const checkpointer = checkpointerOf(config);
  const rules = checkpointer && !isInMemory(checkpointer) ? boundPolicy.needsStartedCalls : [];
  if (rules.length === 0) return;
  throw new SetupError(
    `A checkpointer saves a call only after it has run, so after a crash or in a second process ${rules.join(", ")} can't be enforced. ${STORES}`,
  );
}

/** A subclass may write to disk. The name finds the class of another copy of LangGraph. */
function isInMemory({ constructor: type }: object): boolean {
  return type === MemorySaver || type.name === "MemorySaver";
}
