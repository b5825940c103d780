import { type AIMessage, type BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import { isGraphBubbleUp, isGraphInterrupt, isParentCommand } from "@langchain/langgraph";
import { SetupError } from "../../errors.ts";
import { type LangChainAgent, type Opened, saveChanges } from "./agent.ts";
import { Batch } from "./batch.ts";
import { gateCall } from "./gate-call.ts";
import { sendIndex } from "./internals.ts";
import { errorResult, feedbackMessage, isTruncated, openCalls, textOf } from "./messages.ts";
import { type Summary, summarize, type TurnEnd } from "./outcome.ts";
import type { Place } from "./place.ts";
import { type Note, readSaved } from "./saved-state.ts";
import { notedArgs } from "./tool-args.ts";
import { errorText, type ToolResult, withResult } from "./tool-result.ts";
import type { Tool } from "./tools.ts";
import { watchTools } from "./watch-tools.ts";

export interface ToolStepInput extends Place {
  readonly call: ToolCall;
  readonly tool: Tool | undefined;
  /** Among the message's unanswered calls. Default: found by the call's id. */
  readonly position?: number;
  readonly hasMiddleware?: boolean;
}

export interface ToolStepResult {
  readonly result: ToolResult;
  readonly saved: string;
  readonly summary?: Summary;
  /** The result of a `returnDirect` tool ended the turn. */
  readonly ended?: TurnEnd;
  /** That result was rejected as an answer: append this after it, and go back to the model. */
  readonly feedback?: BaseMessage;
  /** The tool threw, and `result` tells the model so. */
  readonly thrown?: { readonly error: unknown };
}

interface Shared {
  readonly batch: Batch;
  readonly note: Note | undefined;
  readonly opened: Opened;
}

/** Sibling tasks see the same message object. A run that is resumed or replayed has another config. */
const sharedSteps = new WeakMap<AIMessage, { agent: LangChainAgent; place: Place; shared: Promise<Shared> }>();

/** Runs one call of the last AI message under the policy. It throws only to interrupt, abort or report a bad set-up. */
export async function toolStep(
  agent: LangChainAgent,
  input: ToolStepInput,
  invoke: (tool: Tool | undefined) => Promise<ToolResult>,
): Promise<ToolStepResult> {
  const { call, config, messages } = input;
  const { batch, note, opened } = await sharedStep(agent, input);
  const position = input.position ?? batch.positionOf(call, sendIndex());
  if (position < 0) {
    throw new SetupError(
      `The call of ${call.name} is not in the last AI message, so toolrail can't judge it. Middleware may edit a ` +
        "call's name and arguments, but must keep its id.",
    );
  }

  const { tool } = input;
  watchTools(tool);
  const parsed = (actual: ToolCall): Record<string, unknown> | undefined => notedArgs(note?.parsed, actual);
  let result: ToolResult;
  let thrown: ToolStepResult["thrown"];
  try {
    const gated = {
      home: opened,
      batch,
      position,
      call,
      tool,
      parsed,
      signal: config.signal,
      hasMiddleware: input.hasMiddleware,
    };
    result = withResult(await batch.track(position, gateCall(gated, invoke)), call);
  } catch (error) {
    if (isGraphInterrupt(error) && !opened.isStored) await batch.step.carryChanges();
    if (isParentCommand(error)) result = error.command;
    else if (isGraphBubbleUp(error) || error instanceof SetupError || config.signal?.aborted) throw error;
    else {
      result = errorResult(call, errorText(error));
      thrown = { error };
    }
  }

  const endsRun = tool?.returnDirect && position === batch.calls.length - 1;
  const direct = endsRun ? await judgeDirectResult(batch, result) : {};
  const summary = direct.ended && (await summarize(opened, messages, direct.ended));
  return { result, saved: saveChanges(opened), summary, thrown, ...direct };
}

/** The run ends without the model when the last result comes from a `returnDirect` tool, so that is the answer. */
async function judgeDirectResult(
  batch: Batch,
  result: ToolResult,
): Promise<Pick<ToolStepResult, "ended" | "feedback">> {
  if (!ToolMessage.isInstance(result) || result.status === "error" || !(await batch.settled())) return {};
  const verdict = (await batch.step.end()) ?? (await batch.conversation.answer(textOf(result.content)));
  return verdict.status === "retry" ? { feedback: feedbackMessage(verdict.feedback) } : { ended: verdict };
}

function sharedStep(agent: LangChainAgent, place: Place): Promise<Shared> {
  const { message, calls } = openCalls(place.messages);
  if (!message) throw new SetupError("A tool was called with no AI message in the state, so toolrail can't judge it.");
  const known = sharedSteps.get(message);
  if (known?.agent === agent && isSameRun(known.place, place)) return known.shared;
  const shared = openStep(agent, place, message, calls);
  sharedSteps.set(message, { agent, place, shared });
  return shared;
}

function isSameRun(a: Place, b: Place): boolean {
  return a.saved === b.saved && a.scope === b.scope && a.config.signal === b.config.signal;
}

async function openStep(agent: LangChainAgent, place: Place, message: AIMessage, calls: ToolCall[]): Promise<Shared> {
  const saved = readSaved(place.saved);
  const { note } = saved;
  if (!note?.tools) {
    throw new SetupError("Tools were called before toolrail saw a model step, so it can't judge them.");
  }
  const opened = agent.open(place, saved, note.tools);
  const { conversation } = opened;
  const step = await conversation.step(
    calls.map((call) => ({ tool: call.name, args: notedArgs(note.parsed, call) ?? call.args, ref: call.id })),
    { id: note.step ?? message.id, mending: note.mending, truncated: note.truncated || isTruncated(message) },
  );
  if (!note.mending) await conversation.mender.note(step);
  return { batch: new Batch(conversation, step, calls), note, opened };
}
