import { MENDING_LIMITS } from "../../engine/mending-limits.ts";
import { isLookupStep, mayHaveMiddleware } from "../language-model/lookups.ts";
import type { Model } from "../language-model/types.ts";
import { gateStepTools } from "./gate-tools.ts";
import { guardModel } from "./guard-model.ts";
import { type CoreTools, type RequestValues, resolvedModel } from "./internals.ts";
import type { MessageList } from "./messages.ts";
import type { MastraRun } from "./run.ts";

interface StepInput {
  readonly model: Model;
  readonly tools?: CoreTools;
  readonly activeTools?: readonly string[];
  readonly requestContext: RequestValues;
  readonly messageList: MessageList;
}

type Step = { readonly toolCalls: readonly { readonly toolCallId?: string }[]; readonly finishReason?: string };
type StopCondition = (run: { steps: readonly Step[] }) => boolean | PromiseLike<boolean>;

/** The options of a run that toolrail adds to. */
interface Options {
  readonly requestContext?: RequestValues;
  readonly model?: unknown;
  readonly inputProcessors?: readonly unknown[] | undefined;
  readonly prepareStep?: ((step: StepInput) => unknown) | undefined;
  readonly stopWhen?: StopCondition | readonly StopCondition[] | undefined;
  readonly maxSteps?: number | undefined;
}

const DEFAULT_MAX_STEPS = 5;

/** Mastra starts some runs with the options of an earlier one. This gives back what the application wrote. */
const ownOptions = new WeakMap<object, Options>();

/** `prepareStep` comes after every processor, so the policy has the last word on a step's model and tools. */
export async function guardOptions(run: MastraRun, passed: Options): Promise<object> {
  const given = { ...passed, ...(passed.prepareStep && ownOptions.get(passed.prepareStep)) };
  const defaults: Options = await Object(run.agent).getDefaultOptions({ requestContext: given.requestContext });
  const own: Options = {
    prepareStep: given.prepareStep ?? defaults.prepareStep,
    stopWhen: given.stopWhen ?? defaults.stopWhen,
    maxSteps: given.maxSteps ?? defaults.maxSteps,
  };
  const isWrapped = run.guard?.mends === true && (await mayWrapModel(run, { ...defaults, ...given }));

  const prepareStep = async (step: StepInput): Promise<object> => {
    const prepared = asChanges(await own.prepareStep?.(step));
    const tools = await gateStepTools(run, prepared.tools ?? step.tools ?? {});
    await run.beforeStep(tools, step.messageList, step.requestContext);
    const model = prepared.model ? await resolvedModel(run.agent, prepared.model, step.requestContext) : step.model;
    const active = prepared.activeTools ?? step.activeTools;
    const think = run.policies.flatMap(({ thinkTool }) => (thinkTool && thinkTool.name in tools ? thinkTool.name : []));
    const guarded = guardModel(run, model, tools, isWrapped || prepared.model !== undefined);
    return { ...prepared, tools, model: guarded, activeTools: active && [...active, ...think] };
  };
  ownOptions.set(prepareStep, own);
  return {
    ...given,
    prepareStep,
    stopWhen: stopCondition(run, own),
    // Mastra's own count stays as a backstop, with room for toolrail's lookups.
    maxSteps: own.maxSteps && run.guard?.mends ? own.maxSteps * (MENDING_LIMITS.rounds + 1) : own.maxSteps,
    // A call must end within its step. In the background it could be run by a worker that has no gate.
    disableBackgroundTasks: true,
    eagerToolExecution: false,
  };
}

/** Mastra hides the application's model inside one of its own, so this goes by what may have chosen it. */
async function mayWrapModel(
  { agent }: MastraRun,
  { model, inputProcessors, requestContext }: Options,
): Promise<boolean> {
  const processors = inputProcessors ?? (await Object(agent).listConfiguredInputProcessors(requestContext));
  return model !== undefined || processors.length > 0 || mayHaveMiddleware(Object(agent).model);
}

/** The application's conditions count the model's steps. They don't stop a run before its end has been told. */
function stopCondition(run: MastraRun, { stopWhen, maxSteps }: Options): StopCondition {
  const most = maxSteps ?? (stopWhen ? Number.POSITIVE_INFINITY : DEFAULT_MAX_STEPS);
  return async ({ steps: all }) => {
    await run.refresh();
    if ((await run.own?.endStep()) || isLookupStep(all.at(-1))) return false;
    const steps = all.filter((step) => !isLookupStep(step));
    if (steps.filter(({ finishReason }) => finishReason !== "retry").length >= most) return true;
    return (await Promise.all([stopWhen ?? []].flat().map((condition) => condition({ steps })))).some(Boolean);
  };
}

/** Like a processor, `prepareStep` may return just the messages. */
function asChanges(prepared: unknown): Partial<StepInput> & { readonly messages?: unknown } {
  if (Array.isArray(prepared)) return { messages: prepared };
  return prepared && "addSystem" in Object(prepared) ? {} : Object(prepared ?? {});
}
