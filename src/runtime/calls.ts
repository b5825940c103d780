import type { Decision } from "../engine/decision.ts";
import { UsageError } from "../errors.ts";
import type { Args } from "../expressions/expression.ts";
import { faithfulText } from "../expressions/json-text.ts";
import { isRecord } from "../json.ts";
import type { ProposedCall } from "../ledger/admission.ts";
import { withLimitedDepth } from "../nesting.ts";

export interface ToolCall {
  readonly tool: string;
  /** Rules see them as JSON. */
  readonly args?: Args | undefined;
  /** Yours, such as the provider's id for the call. It is kept with the call, and no rule reads it. */
  readonly ref?: string | undefined;
}

/** Runs a tool. Throw `ToolFailure` if nothing happened. */
export type Execute = (call: {
  readonly tool: string;
  readonly args: Args;
  readonly idempotencyKey: string;
}) => unknown;

export interface CallResult {
  readonly status: "succeeded" | "failed" | "unknown" | "refused" | "waiting";
  /** What to send the model: the output, the error's message or the refusal. */
  readonly text: string;
  readonly isError: boolean;
  readonly output?: unknown;
  /** What the tool threw. */
  readonly error?: unknown;
  readonly decision: Decision;
}

export interface ApprovalRequest {
  readonly id: string;
  readonly position: number;
  readonly tool: string;
  readonly args: Args;
  readonly rules: readonly string[];
  readonly message: string;
}

export interface ApprovalAnswer {
  readonly id: string;
  readonly approved: boolean;
  /** Why the person rejects the call. The model is told. */
  readonly reason?: string | undefined;
}

/** An answer that is filed under something other than a request's id, such as the id of a call. */
export type PersonsAnswer = Omit<ApprovalAnswer, "id">;

export function freeze(call: ToolCall): ProposedCall {
  const { tool, args, ref } = isRecord(call) ? call : ({} as ToolCall);
  if (typeof tool !== "string")
    throw new UsageError('A call is { tool, args }, such as { tool: "search", args: { query: "plans" } }.');
  if (args !== undefined && args !== null && !isRecord(args)) {
    throw new UsageError(
      `The arguments of ${tool} must be an object.${typeof args === "string" ? " Parse the provider's text with JSON.parse first." : ""}`,
    );
  }
  return { tool, args: faithfulText(withLimitedDepth(args ?? {})), ref };
}

export function isAnswer(value: unknown): value is ApprovalAnswer {
  return isRecord(value) && typeof value.id === "string" && typeof value.approved === "boolean";
}

/** The well-formed answers by id. Two that disagree reject. */
export function readAnswers(answers: unknown): Map<string, ApprovalAnswer> {
  const byId = new Map<string, ApprovalAnswer>();
  for (const answer of [answers].flat().filter(isAnswer)) {
    if (byId.get(answer.id)?.approved !== false) byId.set(answer.id, answer);
  }
  return byId;
}

/** The refusal of a call that needs approval, where a host has no way to ask. */
export function nobodyToAsk(tool: string, where = "here"): string {
  return `${tool} was not run. It needs a person's approval, and nobody can be asked ${where}. Do not retry. Tell the user.`;
}

/** The result of a lookup that toolrail would have made, had the application not wanted a person asked. */
export function lookupNeedsApproval(tool: string): string {
  return `${tool} was not run, since it needs a person's approval. Make this call yourself.`;
}
