import { canonicalJson } from "../../json.ts";
import type { RecordedCall } from "../recorded-events.ts";
import { endOf, type ModelSpan, type Span, startOf, type ToolSpan } from "./span.ts";
import type { SpanTree } from "./span-tree.ts";

/** A call as the model asked for it, as it ran, or both. */
export interface StepCall {
  readonly asked?: RecordedCall;
  ran?: ToolSpan;
}

export interface Batch {
  readonly model?: ModelSpan;
  readonly stepCalls: StepCall[];
}

/**
 * Puts each tool span in the step of the model response that asked for it. Where content was not captured, that is
 * its agent's last response. With no model spans at all, calls that overlap in time are one step.
 */
export function recoverSteps(tree: SpanTree): Batch[] {
  const batches: Batch[] = [];
  const open: StepCall[][] = [];
  const lastOfOwner = new Map<Span | undefined, Batch>();
  const spans = [...tree.models, ...tree.tools].sort((a, b) => startOf(a) - startOf(b));
  const begin = (batch: Batch, owner: Span | undefined): void => {
    batches.push(batch);
    lastOfOwner.set(owner, batch);
  };
  for (const span of spans) {
    const owner = tree.ownerOf(span);
    if (span.kind === "model") {
      const stepCalls = (span.response?.calls ?? []).map((asked) => ({ asked }));
      begin({ model: span, stepCalls }, owner);
      if (stepCalls.length > 0) open.push(stepCalls);
      continue;
    }
    const last = lastOfOwner.get(owner);
    const stepCall = findRequest(last ? [last.stepCalls] : [], span) ?? findRequest(open, span);
    if (stepCall) stepCall.ran = span;
    else if (span.isNameGuessed && last?.model?.response) continue;
    else if (last && belongsWith(last, span)) last.stepCalls.push({ ran: span });
    else begin({ stepCalls: [{ ran: span }] }, owner);
  }
  return batches;
}

function belongsWith({ model, stepCalls }: Batch, span: ToolSpan): boolean {
  if (model) return model.response?.calls.length === 0 ? false : !model.response || overlaps(stepCalls, span);
  return overlaps(stepCalls, span);
}

function overlaps(stepCalls: readonly StepCall[], span: ToolSpan): boolean {
  return stepCalls.some(({ ran }) => ran && startOf(span) < endOf(ran));
}

/** The latest request that the span can be the run of: by id, else by name and arguments, else by name. */
function findRequest(requests: readonly StepCall[][], span: ToolSpan): StepCall | undefined {
  for (let index = requests.length - 1; index >= 0; index--) {
    const waiting = (requests[index] ?? []).filter(({ asked, ran }) => asked && !ran);
    const byId = span.callId === undefined ? [] : waiting.filter(({ asked }) => asked?.id === span.callId);
    const named = (byId.length > 0 ? byId : waiting).filter(({ asked }) => asked?.tool === span.tool);
    const args = named.length > 1 ? canonicalJson(span.args) : undefined;
    const stepCall = named.find(({ asked }) => args && canonicalJson(asked?.args) === args) ?? named[0] ?? byId[0];
    if (stepCall) return stepCall;
  }
  return undefined;
}
