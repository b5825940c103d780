import type { StepResult, StopCondition, ToolSet } from "ai";
import { isLookupId } from "../../runtime/fold-lookups.ts";
import type { Settings } from "./types.ts";

/** The application's conditions count the model's steps, and never stop a run before the model has read a lookup. */
export function onModelSteps(stopWhen: Settings["stopWhen"]): StopCondition<ToolSet>[] {
  const isLookups = (step: StepResult<ToolSet> | undefined): boolean => isLookupId(step?.toolCalls[0]?.toolCallId);
  return [stopWhen ?? []].flat().map(
    (condition): StopCondition<ToolSet> =>
      ({ steps }) =>
        !isLookups(steps.at(-1)) && condition({ steps: steps.filter((step) => !isLookups(step)) }),
  );
}
