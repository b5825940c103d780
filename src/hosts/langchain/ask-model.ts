import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { Plan } from "../../engine/plan.ts";
import { errorMessage, isRecord } from "../../json.ts";
import type { BoundPolicy } from "../../runtime/bound-policy.ts";
import { rejectsToolChoice, type Steering, steer, type Visibility } from "../../runtime/steering.ts";
import { inspectModel, toolChoiceFor } from "./provider.ts";
import { isTool, type Tool } from "./tools.ts";

/** What `createAgent` makes of an answer when it has a `responseFormat`. */
export interface StructuredAnswer {
  readonly structuredResponse: unknown;
  readonly messages: readonly BaseMessage[];
}

export type ModelResponse = AIMessage | StructuredAnswer;

export interface ModelRequest {
  readonly messages: BaseMessage[];
  /** The policy's text for the system message. It is the same at every step. */
  readonly prompt: string;
  readonly tools: object[];
  readonly toolChoice: unknown;
  readonly settings: Record<string, unknown> | undefined;
}

export type CallModel<Response extends ModelResponse> = (request: ModelRequest) => Promise<Response>;

/** What the host would have sent with no policy. */
export interface ModelSetup {
  readonly model: unknown;
  /** With the think tool. */
  readonly tools: readonly object[];
  readonly toolChoice?: unknown;
  readonly settings?: Record<string, unknown>;
  /** The host may add a tool for the answer, which a mask or the choice "none" would shut out. */
  readonly structured?: boolean;
}

interface Question extends ModelSetup {
  readonly boundPolicy: BoundPolicy;
  readonly plan: Plan;
  readonly messages: BaseMessage[];
  readonly visibility: Visibility | undefined;
}

const rejectingModels = new WeakSet<object>();

/** One request, steered by the plan. If the provider rejects the steering, it is sent again without. */
export async function askModel<Response extends ModelResponse>(
  question: Question,
  call: CallModel<Response>,
): Promise<Response> {
  const { boundPolicy, plan, messages, structured } = question;
  const model = await inspectModel(question.model);
  const names = question.tools.filter(isTool).map(({ name }) => name);
  const hostChooses = question.toolChoice !== undefined && question.toolChoice !== "auto";
  const hasOtherTools = structured === true || names.length < question.tools.length;

  const steered = (canChoose: boolean): Steering =>
    steer(plan, {
      tools: names,
      provider: model.provider,
      visibility: question.visibility ?? (!canChoose && model.provider === "openai" ? "remove" : undefined),
      canForce: canChoose && (plan.forced === null ? !hasOtherTools : model.canForce),
      canMask: canChoose && !hasOtherTools && !hostChooses,
    });
  const send = (steering: Steering): Promise<Response> => {
    const sent = new Set(steering.tools);
    const tools = question.tools.flatMap((tool) => {
      if (!isTool(tool)) return [tool];
      return sent.has(tool.name) ? [described(tool, boundPolicy)] : [];
    });
    const isBare = tools.length === 0 && !structured;
    const hostChoice = isBare || isBlocked(question.toolChoice, plan) ? undefined : question.toolChoice;
    return call({
      messages,
      prompt: boundPolicy.prompt,
      tools,
      toolChoice: toolChoiceFor(steering, model, question.settings) ?? hostChoice,
      settings: isBare ? { ...question.settings, parallel_tool_calls: undefined } : question.settings,
    });
  };

  const steering = steered(!rejectingModels.has(model.instance));
  try {
    return await send(steering);
  } catch (error) {
    if ((steering.choice === "auto" && !steering.allowed) || !rejectsToolChoice(error)) throw error;
    const response = await send(steered(false));
    // A bad request that the same one without a choice cures may have been bad for another reason, and only once.
    if (/tool.?choice/i.test(errorMessage(error))) rejectingModels.add(model.instance);
    return response;
  }
}

function isBlocked(choice: unknown, plan: Plan): boolean {
  const name = isRecord(choice) && isRecord(choice.function) ? choice.function.name : choice;
  return plan.blocked.some(({ tool }) => tool === name);
}

/** LangChain forbids replacing a tool in a request, but takes a plain definition in its place. */
function described(tool: Tool, boundPolicy: BoundPolicy): object {
  const { name, schema, extras } = tool;
  const description = boundPolicy.describe(name, tool.description ?? "");
  return description === (tool.description ?? "") ? tool : { name, description, schema, extras };
}
