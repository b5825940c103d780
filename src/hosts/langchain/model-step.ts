import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { NO_MENDING } from "../../runtime/mender.ts";
import { askModel, unstreamed } from "../../runtime/model-turn.ts";
import { abandonedWrites } from "./abandoned.ts";
import { type LangChainAgent, saveChanges } from "./agent.ts";
import { type ModelOutput, type ModelRequest, type ModelSetup, modelPort } from "./ask-model.ts";
import type { Fold } from "./fold-at-model.ts";
import { canLookUp, foldFor, lookupMessage } from "./lookups.ts";
import { isTruncated, latestSaid, renameIfTaken, withEveryResult } from "./messages.ts";
import { release } from "./node-config.ts";
import { type Summary, summarize, type TurnEnd } from "./outcome.ts";
import type { Place } from "./place.ts";
import { mergeSaved, readSaved } from "./saved-state.ts";
import { cutDeepArguments, parseCalls } from "./tool-args.ts";
import { isTool, isToolDefinition } from "./tools.ts";
import { userMark } from "./turn-marker.ts";
import { isStartedByTool } from "./watch-tools.ts";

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

/** One step of the model, in the conversation that the state holds. The tools' tasks judge its calls. */
export async function modelStep<Output extends ModelOutput = AIMessage>(
  agent: LangChainAgent,
  input: ModelStepInput,
  call: (request: ModelRequest, fold: Fold | undefined) => Promise<Output>,
): Promise<ModelStepResult<Output>> {
  const { opening: message, step: lastStep } = readSaved(input.saved).note ?? {};
  const mayBeLost = message !== undefined && lastStep !== undefined;
  const lost = mayBeLost ? await abandonedWrites(input, lastStep) : undefined;
  const saved = readSaved(lost ? mergeSaved(input.saved, lost) : input.saved);
  const tools = input.tools.filter(isToolDefinition).filter((tool) => tool !== agent.thinkTool);
  const opened = agent.open(input, saved, tools);

  const { lookups, advice } =
    message === undefined ? await opened.conversation.mender.goOn(canLookUp(tools.filter(isTool))) : NO_MENDING;
  const ask = async (): Promise<{ response: Output | AIMessage; ended?: TurnEnd }> => {
    const history = withEveryResult(input.prompted ?? input.messages);
    const fold = foldFor(history, advice);
    const port = await modelPort(input, history, (request) => call(request, fold));
    const said = message === undefined || isStartedByTool(input.config) ? [] : latestSaid(input.messages);
    const turn = { ...opened, options: agent.turnOptions, message, said };
    const { ended, response } = await unstreamed(askModel(turn, port));
    return { ended, response: response?.output ?? closingMessage(ended as TurnEnd) };
  };
  const { response, ended } = lookups.length > 0 ? { response: lookupMessage(lookups) } : await ask();
  for (const each of AIMessage.isInstance(response) ? [response] : response.messages)
    renameIfTaken(each, input.messages);
  if (AIMessage.isInstance(response)) cutDeepArguments(response);
  if (AIMessage.isInstance(response)) await release(response);

  const batch = AIMessage.isInstance(response) &&
    response.tool_calls?.length && {
      // Named here, so that the step's parallel tasks, a resume and a replay all agree.
      step: opened.conversation.newStepId(),
      ...(lookups.length > 0 && { mending: true }),
      truncated: isTruncated(response),
      parsed: await parseCalls(response.tool_calls, (name) => tools.find((tool) => tool.name === name)),
    };
  const note = {
    number: (saved.note?.number ?? 0) + 1,
    ...userMark(input.messages),
    tools: tools.map(({ name }) => name),
    annotations: agent.annotationsOf(tools),
    ...batch,
  };
  const summary = await summarize(opened, input.messages, ended);
  return { response, saved: mergeSaved(lost, saveChanges(opened, note)), summary, ended };
}

function closingMessage(ended: TurnEnd): AIMessage {
  // Providers reject a later history that holds an empty message.
  const content = ended.status === "final" ? ended.report || "Done." : ended.message;
  return new AIMessage({ id: crypto.randomUUID(), content });
}
