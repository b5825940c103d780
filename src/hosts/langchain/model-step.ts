import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { outputText } from "../../json.ts";
import { compiled } from "../../policy/policy.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import { modelSelector } from "../../runtime/selector.ts";
import { abandonedWrites } from "./abandoned.ts";
import { type LangChainAgent, type Place, saveChanges } from "./agent.ts";
import { askModel, type CallModel, type ModelResponse, type ModelSetup } from "./ask-model.ts";
import { feedbackMessage, isTruncated, isUserMessage, renameIfTaken, textOf, withEveryResult } from "./messages.ts";
import { release, watchModel } from "./node-config.ts";
import { type Summary, summarize, type TurnEnd } from "./outcome.ts";
import { mergeSaved, type Note, readSaved } from "./saved-state.ts";
import { parseCalls } from "./tool-args.ts";
import { isTool } from "./tools.ts";

export interface ModelStepInput extends Place, ModelSetup {
  /** The history to send, where it differs from the one in the state. */
  readonly prompted?: readonly BaseMessage[];
}

export interface ModelStepResult<Response> {
  /** The only response to keep: the model's own, or one that says how the turn ended. */
  readonly response: Response | AIMessage;
  readonly saved: string;
  readonly summary?: Summary;
  readonly ended?: TurnEnd;
}

/** Asks the model until it calls tools, gives an answer that the policy accepts, or runs out of retries. */
export async function modelStep<Response extends ModelResponse = AIMessage>(
  agent: LangChainAgent,
  input: ModelStepInput,
  call: CallModel<Response>,
): Promise<ModelStepResult<Response>> {
  const { opening, step: lastStep } = readSaved(input.saved).note ?? {};
  const mayBeLost = opening !== undefined && lastStep !== undefined && !agent.options.store;
  const lost = mayBeLost ? await abandonedWrites(input, lastStep) : undefined;
  const saved = readSaved(lost ? mergeSaved(input.saved, lost) : input.saved);
  const tools = input.tools.filter(isTool).filter((tool) => tool !== agent.thinkTool);
  const opened = agent.open(input, saved, tools);
  const { boundPolicy, conversation } = opened;
  if (opening !== undefined) await startTurn(agent, conversation, opening, input.model);

  const leave = async (
    response: Response | AIMessage,
    step: Partial<Note>,
    ended?: TurnEnd,
  ): Promise<ModelStepResult<Response>> => {
    for (const message of AIMessage.isInstance(response) ? [response] : response.messages) {
      renameIfTaken(message, input.messages);
    }
    if (AIMessage.isInstance(response)) await release(response);
    const note = { number: (saved.note?.number ?? 0) + 1, user: input.messages.findLast(isUserMessage)?.id, ...step };
    return {
      response,
      saved: mergeSaved(lost, saveChanges(opened, note)),
      summary: await summarize(opened, input.messages, ended),
      ended,
    };
  };
  const noteTools = { tools: tools.map(({ name }) => name) };

  const history = withEveryResult(input.prompted ?? input.messages);
  for (;;) {
    const plan = await conversation.plan();
    if (plan.ended) return leave(closingMessage(plan.ended), noteTools, plan.ended);

    const messages = plan.notice ? [...history, feedbackMessage(plan.notice)] : [...history];
    const ask = (): Promise<Response> =>
      askModel({ ...input, boundPolicy, plan, messages, visibility: agent.options.visibility }, call);
    const hold = agent.options.holdAnswers ?? (!plan.mayFinish || hasFinishBlock(agent));
    const response = await watchModel(hold, ask);

    if (AIMessage.isInstance(response) && response.tool_calls?.length) {
      const parsed = await parseCalls(response.tool_calls, (name) => tools.find((tool) => tool.name === name));
      // Named here, so that the step's parallel tasks, a resume and a replay all agree.
      const step = crypto.randomUUID();
      return leave(response, { ...noteTools, step, truncated: isTruncated(response), parsed });
    }
    const { text, ...flaws } = readAnswer(response);
    const verdict = await conversation.answer(text, flaws);
    if (verdict.status !== "retry") {
      return leave(verdict.status === "final" ? response : closingMessage(verdict), noteTools, verdict);
    }
    // Only the text goes back: a call that did not parse would stand unanswered, and providers reject that.
    if (text.trim() !== "") history.push(new AIMessage(text));
    history.push(feedbackMessage(verdict.feedback));
  }
}

function hasFinishBlock({ policy, options }: LangChainAgent): boolean {
  return options.mode !== "warn" && compiled(policy).parts.some(({ id }) => id.startsWith("finish."));
}

async function startTurn(
  agent: LangChainAgent,
  conversation: Conversation,
  message: string,
  model: unknown,
): Promise<void> {
  await conversation.startTurn();
  if (!compiled(agent.policy).select) return;
  const selector = agent.options.selector ?? (model as BaseChatModel);
  if (typeof selector === "function") return void (await conversation.select(message, selector));
  const ask = async (prompt: string): Promise<string> => textOf((await selector.invoke(prompt)).content);
  await watchModel(true, () => conversation.select(message, modelSelector(ask)));
}

function readAnswer(response: ModelResponse): { text: string; truncated: boolean; malformed: boolean } {
  const isPlain = AIMessage.isInstance(response);
  const message = isPlain ? response : response.messages.find(AIMessage.isInstance);
  return {
    text: isPlain ? textOf(response.content) : outputText(response.structuredResponse),
    truncated: message !== undefined && isTruncated(message),
    malformed: Boolean(message?.invalid_tool_calls?.length),
  };
}

function closingMessage(ended: TurnEnd): AIMessage {
  // Providers reject a later history that holds an empty message.
  const content = ended.status === "final" ? ended.report || "Done." : ended.message;
  return new AIMessage({ id: crypto.randomUUID(), content });
}
