import { type ModelMessage, type PrepareStepFunction, type ToolSet, wrapLanguageModel } from "ai";
import { SetupError, UsageError } from "../../errors.ts";
import { describeTools } from "../../policy/describe-tools.ts";
import type { AgentRun } from "../../runtime/agent-run.ts";
import type { RunSetup } from "../../runtime/guarded-conversation.ts";
import { mayHaveMiddleware } from "../language-model/lookups.ts";
import { gateApproval, takeAnswers } from "./approvals.ts";
import { gateRepair, gateTools } from "./gate-tools.ts";
import * as internal from "./internals.ts";
import { onModelSteps } from "./lookups.ts";
import { modelMiddleware } from "./model-middleware.ts";
import type { Settings } from "./types.ts";

export function readSetup(settings: Settings): RunSetup {
  if (settings.experimental_toolCallers) {
    throw new SetupError(
      "toolrail can't gate calls that one tool makes to another. Remove `experimental_toolCallers`.",
    );
  }
  const tools = settings.tools ?? {};
  const outside = Object.entries(tools).flatMap(([name, tool]): [string, string][] => {
    if (tool.execute) return [];
    return [[name, tool.type === "provider" ? "the provider runs" : "has no `execute`"]];
  });
  const messages = messagesOf(settings).filter(({ role }) => role !== "system");
  const last = messages.at(-1);
  return {
    tools: describeTools(tools),
    outside: new Map(outside),
    message: last?.role === "user" ? textOf(last.content) : undefined,
    spoken:
      typeof settings.prompt === "string"
        ? undefined
        : messages.flatMap(({ role, content }) =>
            role === "user" || role === "assistant" ? { role, text: textOf(content) } : [],
          ),
    hasHistory: messages.some(({ role }) => role !== "user"),
    context: settings.runtimeContext,
  };
}

/** The application's own hooks run first, and the policy has the last word. `ready` applies a person's answers. */
export function guardSettings(run: AgentRun, own: Settings): { settings: Settings; ready: () => Promise<void> } {
  const { messages, ready } = takeAnswers(run, messagesOf(own));
  const prepareStep: PrepareStepFunction<ToolSet> = async (step) => {
    const prepared = await own.prepareStep?.(step);
    run.context = prepared?.runtimeContext ?? step.runtimeContext;
    // Steering is done below the SDK, which would throw at an ignored choice and not explain a hidden tool.
    const model = internal.resolveLanguageModel(prepared?.model ?? step.model);
    const activeTools = withThinkTool(run, prepared?.activeTools ?? own.activeTools);
    const middleware = modelMiddleware(run, own, mayHaveMiddleware(model));
    return { ...prepared, activeTools, model: wrapLanguageModel({ model, middleware }) };
  };
  const settings: Settings = {
    ...own,
    prompt: undefined,
    messages,
    tools: gateTools(run, own.tools ?? {}),
    toolApproval: gateApproval(run, own.toolApproval, ready),
    repairToolCall: gateRepair(run, own.repairToolCall ?? own.experimental_repairToolCall),
    prepareStep,
    // A failed turn goes on to the model's place, where it is thrown.
    stopWhen: [...onModelSteps(own.stopWhen), async () => (await run.endStep())?.status === "final"],
    onStart: async (event) => {
      await ready();
      await (own.onStart ?? own.experimental_onStart)?.(event);
    },
  };
  return { settings, ready };
}

function withThinkTool(
  { boundPolicy: { thinkTool } }: AgentRun,
  active: Settings["activeTools"],
): Settings["activeTools"] {
  return active && thinkTool ? [...active, thinkTool.name] : active;
}

function messagesOf({ prompt, messages }: Settings): ModelMessage[] {
  if (prompt != null && messages != null) throw new UsageError("Pass `prompt` or `messages`, not both.");
  const given = typeof prompt === "string" ? [{ role: "user" as const, content: prompt }] : (prompt ?? messages);
  if (Array.isArray(given)) return given;
  throw new UsageError("Pass a `prompt`, or `messages` as a list.");
}

function textOf(content: ModelMessage["content"]): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}
