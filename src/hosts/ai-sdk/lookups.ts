import type { StopCondition, ToolSet } from "ai";
import { isLookupStep } from "../language-model/lookups.ts";
import type { Settings } from "./types.ts";

/** The application's conditions count the model's steps, and never stop a run before the model has read a lookup. */
export function onModelSteps(stopWhen: Settings["stopWhen"]): StopCondition<ToolSet>[] {
  return [stopWhen ?? []].flat().map(
    (condition): StopCondition<ToolSet> =>
      ({ steps }) =>
        !isLookupStep(steps.at(-1)) && condition({ steps: steps.filter((step) => !isLookupStep(step)) }),
  );
}
