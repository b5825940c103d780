import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage, type ContentBlock, mergeUsageMetadata } from "@langchain/core/messages";
import { isRecord, outputText } from "../../json.ts";
import type { ModelPort, ModelResponse, SteeredRequest } from "../../runtime/model-port.ts";
import { withRepliesToResults } from "../../runtime/steering.ts";
import { feedbackMessage, stopOf, textOf } from "./messages.ts";
import { watchModel } from "./node-config.ts";
import { inspectModel, type ModelFacts, toolChoiceFor } from "./provider.ts";
import { isToolDefinition, type ToolDefinition } from "./tools.ts";

/** What `createAgent` makes of an answer when it has a `responseFormat`. */
export interface StructuredAnswer {
  readonly structuredResponse: unknown;
  readonly messages: readonly BaseMessage[];
}

export type ModelOutput = AIMessage | StructuredAnswer;

export interface ModelRequest {
  readonly messages: BaseMessage[];
  /** The policy's text for the system message. It is the same at every step. */
  readonly prompt: string;
  readonly tools: object[];
  readonly toolChoice: unknown;
  readonly settings: Record<string, unknown> | undefined;
}

type CallModel<Output extends ModelOutput> = (request: ModelRequest) => Promise<Output>;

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

const MAX_PAUSES = 10;

export async function modelPort<Output extends ModelOutput>(
  setup: ModelSetup,
  history: readonly BaseMessage[],
  call: CallModel<Output>,
): Promise<ModelPort<never, ModelResponse & { readonly output: Output }>> {
  const model = await inspectModel(setup.model);
  const tools = setup.tools.filter(isToolDefinition).map(({ name }) => name);
  return {
    model: model.instance,
    provider: model.provider,
    tools,
    calledTools: () => history.flatMap((message) => (message as AIMessage).tool_calls ?? []).map(({ name }) => name),
    canForce: model.canForce,
    canMask: setup.toolChoice === undefined || setup.toolChoice === "auto",
    hasOtherTools: setup.structured === true || tools.length < setup.tools.length,
    ask: (prompt) => askPlainly(setup.model as BaseChatModel, prompt),
    async send(request) {
      const steered = steerRequest(setup, model, history, request);
      const output = await watchModel(request.hold, () => callPastPauses(call, steered));
      return { ...readResponse(output), output };
    },
  };
}

/** Anthropic pauses a long run of its own tools, and goes on when it is sent what it has written so far. */
async function callPastPauses<Output extends ModelOutput>(
  call: CallModel<Output>,
  request: ModelRequest,
): Promise<Output> {
  let output = await call(request);
  for (let pauses = 0; pauses < MAX_PAUSES && isPaused(output); pauses++) {
    const before: AIMessage = output;
    output = await call({ ...request, messages: [...request.messages, before] });
    if (!AIMessage.isInstance(output)) break;
    output.content = [...blocksOf(before), ...blocksOf(output)];
    output.usage_metadata = mergeUsageMetadata(before.usage_metadata, output.usage_metadata);
  }
  return output;
}

function blocksOf({ content }: AIMessage): ContentBlock[] {
  return typeof content === "string" ? (content === "" ? [] : [{ type: "text", text: content }]) : content;
}

function isPaused(output: ModelOutput): output is AIMessage {
  return AIMessage.isInstance(output) && stopOf(output) === "paused" && !output.tool_calls?.length;
}

/** A question with no tools, whose reply is not streamed. */
export function askPlainly(model: BaseChatModel, prompt: string): Promise<string> {
  return watchModel(true, async () => textOf((await model.invoke(prompt)).content));
}

function steerRequest(
  setup: ModelSetup,
  model: ModelFacts,
  history: readonly BaseMessage[],
  request: SteeredRequest,
): ModelRequest {
  const { steering, blocked, notes, prompt } = request;
  const tools = setup.tools.flatMap((tool) => {
    if (!isToolDefinition(tool)) return [tool];
    return steering.tools.includes(tool.name) ? [described(tool, request)] : [];
  });
  const isBare = tools.length === 0 && !setup.structured;
  const ownChoice = isBare || blocked.has(nameIn(setup.toolChoice)) ? undefined : setup.toolChoice;
  const added = notes.map(({ role, text }) => (role === "user" ? feedbackMessage(text) : new AIMessage(text)));
  return {
    messages: withRepliesToResults(
      model.provider,
      [...history, ...added],
      ({ type }) => (type === "human" ? "user" : type),
      (text) => new AIMessage(text),
    ),
    prompt,
    tools,
    toolChoice: toolChoiceFor(steering, model, setup.settings) ?? ownChoice,
    settings: isBare ? { ...setup.settings, parallel_tool_calls: undefined } : setup.settings,
  };
}

function nameIn(choice: unknown): string {
  return String(isRecord(choice) && isRecord(choice.function) ? choice.function.name : choice);
}

/** LangChain forbids replacing a tool in a request, but takes a plain definition in its place. */
function described(tool: ToolDefinition, request: SteeredRequest): object {
  const { name, schema, extras } = tool;
  const description = request.describe(name, tool.description);
  return description === (tool.description ?? "") ? tool : { name, description, schema, extras };
}

function readResponse(output: ModelOutput): ModelResponse {
  const isPlain = AIMessage.isInstance(output);
  const message = isPlain ? output : output.messages.find(AIMessage.isInstance);
  const calls = (isPlain ? (output.tool_calls ?? []) : []).map(() => ({ malformed: false }));
  // LangChain runs no call that did not parse, so a response with only such calls is a broken answer.
  const isMalformed = calls.length === 0 && Boolean(message?.invalid_tool_calls?.length);
  return {
    text: isPlain ? textOf(output.content) : outputText(output.structuredResponse),
    stop: isMalformed ? "malformed" : message ? stopOf(message) : "done",
    calls,
  };
}
