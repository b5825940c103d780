import type { FunctionToolResult, RunContext, ToolsToFinalOutputResult, ToolUseBehavior } from "@openai/agents-core";
import { matchesFunctionToolName, toSmartString } from "@openai/agents-core/utils";
import type { BoundTeam } from "./binding.ts";

const GO_ON: ToolsToFinalOutputResult = { isFinalOutput: false, isInterrupted: undefined };

/** Ends the run at a terminal tool. The agent's own way to stop applies to calls that ran, once nothing is owed. */
export function stopBehavior(team: BoundTeam, own: ToolUseBehavior): ToolUseBehavior {
  return async (context, results) => {
    const { run } = team.bound;
    await team.settle();
    const ended = await run.endStep();
    // A failed turn goes on to the model's place, where it is thrown.
    if (ended) return ended.status === "final" ? stopWith(ended.report) : GO_ON;
    if (
      own === "run_llm_again" ||
      run.isMending ||
      (!(await run.conversation.plan()).mayFinish && run.options.mode !== "warn")
    )
      return GO_ON;
    const ran = results.filter(
      ({ runItem: { rawItem } }) => "callId" in rawItem && run.batch.verdict(rawItem.callId ?? "").verdict === "allow",
    );
    return ran.length === 0 ? GO_ON : ownResult(own, context, ran);
  };
}

async function ownResult(
  own: ToolUseBehavior,
  context: RunContext,
  results: FunctionToolResult[],
): Promise<ToolsToFinalOutputResult> {
  if (typeof own === "function") return own(context, results);
  const stop = results.find(
    ({ tool }) => typeof own === "string" || own.stopAtToolNames.some((name) => matchesFunctionToolName(tool, name)),
  );
  return stop?.type === "function_output" ? stopWith(toSmartString(stop.output)) : GO_ON;
}

function stopWith(finalOutput: string): ToolsToFinalOutputResult {
  return { isFinalOutput: true, isInterrupted: undefined, finalOutput };
}
