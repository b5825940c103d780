import {
  asSchema,
  type GenericToolApprovalFunction,
  type ModelMessage,
  type ToolApprovalStatus,
  type ToolSet,
} from "ai";
import { withReason } from "../../ledger/admission.ts";
import type { AgentRun } from "../../runtime/agent-run.ts";
import { asArgs } from "../../runtime/batch.ts";
import { lookupNeedsApproval, readAnswers } from "../../runtime/calls.ts";
import { isToolSearch } from "./internals.ts";
import { startToolSearch } from "./tool-search.ts";
import type { Settings } from "./types.ts";

type Approval = GenericToolApprovalFunction<ToolSet, never, never>;
type Question = Parameters<Approval>[0];

/**
 * Reads a person's answers from the last message. Returns the messages to run with, in which `ready` gives each
 * rejection the policy's words, and so must be awaited before the SDK reads them.
 */
export function takeAnswers(
  run: AgentRun,
  given: ModelMessage[],
): { messages: ModelMessage[]; ready: () => Promise<void> } {
  const last = given.at(-1);
  if (last?.role !== "tool") return { messages: given, ready: async () => {} };
  const content = last.content.map((part) => ({ ...part }));
  const callIds = new Map<string, string>();
  const steps = new Map<string, unknown>();
  const latestSteps = new Map<string, unknown>();
  for (const { role, content: parts } of given) {
    if (role !== "assistant" || typeof parts === "string") continue;
    for (const part of parts) {
      if (part.type === "tool-call") latestSteps.set(part.toolCallId, part.providerOptions?.toolrail?.step);
      if (part.type !== "tool-approval-request") continue;
      callIds.set(part.approvalId, part.toolCallId);
      steps.set(part.approvalId, latestSteps.get(part.toolCallId));
    }
  }
  const responses = content.flatMap((part) => {
    const callId = part.type === "tool-approval-response" ? callIds.get(part.approvalId) : undefined;
    return part.type === "tool-approval-response" && callId !== undefined ? [{ callId, part }] : [];
  });

  const apply = async (): Promise<void> => {
    await run.resume(
      readAnswers(responses.map(({ callId, part }) => ({ ...part, id: callId, approved: part.approved === true }))),
      responses.map(({ part }) => steps.get(part.approvalId)),
    );
    for (const { callId, part } of responses) {
      if (part.approved || !run.batch.has(callId)) continue;
      const { message } = run.batch.verdict(callId);
      // A call that the application asked about is declined without the reason.
      if (!part.reason?.includes(message))
        part.reason = message.endsWith(part.reason?.trim() ?? "")
          ? message
          : withReason({ message }, part.reason).message;
    }
  };
  let applied: Promise<void> | undefined;
  return { messages: [...given.slice(0, -1), { ...last, content }], ready: () => (applied ??= apply()) };
}

/** The policy's verdict on a call. Only a call that the policy does not refuse is put to the application's own check. */
export function gateApproval(
  run: AgentRun,
  own: Settings["toolApproval"],
  ready: () => Promise<void>,
): Settings["toolApproval"] {
  const gate: Approval = async (question) => {
    const { toolCallId, toolName, input, providerExecuted } = question.toolCall;
    if (providerExecuted) return ownStatus(own, question);
    await ready();
    const call = { tool: toolName, args: asArgs(input) };
    if (run.batch.differs(toolCallId, call)) {
      if (!run.isResumed || run.options.mode === "warn") await run.revise(toolCallId, call);
      else await run.batch.decline(toolCallId, `${toolName} was not run: it has changed since approval was asked for.`);
    }
    const { verdict, message } = run.batch.verdict(toolCallId);
    if (verdict === "refuse") return { type: "denied", reason: message };
    const status = await ownStatus(own, question);
    const { type, reason } = typeof status === "object" ? status : { type: status, reason: undefined };
    if (run.isMending && (verdict === "ask" || type === "user-approval")) {
      await run.batch.decline(toolCallId, lookupNeedsApproval(toolName));
      return { type: "denied", reason: lookupNeedsApproval(toolName) };
    }
    if (type === "denied") await run.batch.decline(toolCallId, reason);
    const isCleared = verdict === "allow" && type !== "denied" && (type !== "user-approval" || run.isResumed);
    const refusal = isCleared && isToolSearch(question.tools?.[toolName]) && (await startToolSearch(run, toolCallId));
    if (refusal) return { type: "denied", reason: refusal };
    return verdict === "ask" && type !== "denied" ? { type: "user-approval", reason: reason ?? message } : status;
  };
  return gate as Settings["toolApproval"];
}

/** A function in `toolApproval` hides the other ways to ask for approval, so they are tried here in the SDK's order. */
async function ownStatus(own: Settings["toolApproval"], question: Question): Promise<ToolApprovalStatus> {
  if (typeof own === "function") return own(question as never);
  const { toolCall, tools, toolsContext, messages, runtimeContext } = question;
  const { toolName, toolCallId, input } = toolCall;
  const tool = tools?.[toolName];
  const toolContext = async (): Promise<never> => {
    const given: unknown = toolsContext?.[toolName];
    const parsed = tool?.contextSchema && (await asSchema(tool.contextSchema).validate?.(given));
    if (parsed && !parsed.success) throw parsed.error;
    return (parsed ? parsed.value : given) as never;
  };
  const setting = own && Object.hasOwn(own, toolName) ? own[toolName] : undefined;
  if (typeof setting === "function") {
    return setting(input as never, { toolCallId, messages, runtimeContext, toolContext: await toolContext() });
  }
  if (setting != null) return setting;
  const needs = tool?.needsApproval;
  const asks =
    typeof needs === "function"
      ? await needs(input as never, { toolCallId, messages, context: await toolContext() })
      : needs;
  return asks ? "user-approval" : undefined;
}
