import { asSchema, type LanguageModelMiddleware } from "ai";
import { acceptsArguments } from "../../policy/tool-schema.ts";
import type { AgentRun } from "../../runtime/agent-run.ts";
import { generateStep, streamStep } from "../language-model/model-step.ts";
import type { StepTools } from "../language-model/types.ts";
import type { Settings } from "./types.ts";

/** Stands between the SDK and the model for one step. */
export function modelMiddleware(run: AgentRun, settings: Settings, hasMiddleware: boolean): LanguageModelMiddleware {
  const tools: StepTools = {
    parse: (name, written) => parsed(name, written, settings),
    canLookUp: ({ tool: name, args }) => {
      const tool = settings.tools?.[name];
      return (
        Boolean(tool?.execute) && tool?.needsApproval !== true && acceptsArguments(asSchema(tool?.inputSchema), args)
      );
    },
    repairs: Boolean(settings.repairToolCall ?? settings.experimental_repairToolCall),
    hasMiddleware,
  };
  return {
    wrapGenerate: ({ model, params }) => generateStep(run, tools, model, params),
    wrapStream: ({ model, params }) => streamStep(run, tools, model, params),
  };
}

async function parsed(
  name: string,
  written: unknown,
  { tools, experimental_refineToolInput }: Settings,
): Promise<unknown> {
  if (!tools || !Object.hasOwn(tools, name)) return written;
  const result = await asSchema(tools[name]?.inputSchema).validate?.(written);
  if (result && !result.success) return written;
  const value = result ? result.value : written;
  const refine = experimental_refineToolInput?.[name];
  return refine ? refine(value as never) : value;
}
