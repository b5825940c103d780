import { canonicalJson } from "../../json.ts";
import type { RecordedCall } from "../recording.ts";
import type { ModelSpan, Span, ToolSpan } from "./span.ts";
import { endOf, type SpanTree, startOf } from "./span-tree.ts";

/** A call as the model asked for it, as it ran, or both. */
export interface Slot {
  readonly asked?: RecordedCall;
  ran?: ToolSpan;
}

export interface Batch {
  readonly model?: ModelSpan;
  readonly slots: Slot[];
}

/**
 * Puts each tool span in the step of the model response that asked for it. Where content was not captured, that is
 * its agent's last response. With no model spans at all, calls that overlap in time are one step.
 */
export function recoverSteps(tree: SpanTree): Batch[] {
  const batches: Batch[] = [];
  const open: Slot[][] = [];
  const lastOfOwner = new Map<Span | undefined, Batch>();
  const spans = [...tree.models, ...tree.tools].sort((a, b) => startOf(a) - startOf(b));
  const begin = (batch: Batch, owner: Span | undefined): void => {
    batches.push(batch);
    lastOfOwner.set(owner, batch);
  };
  for (const span of spans) {
    const owner = tree.ownerOf(span);
    if (span.kind === "model") {
      const slots = (span.response?.calls ?? []).map((asked) => ({ asked }));
      begin({ model: span, slots }, owner);
      if (slots.length > 0) open.push(slots);
      continue;
    }
    const last = lastOfOwner.get(owner);
    const slot = findSlot(last ? [last.slots] : [], span) ?? findSlot(open, span);
    if (slot) slot.ran = span;
    else if (last && belongsWith(last, span)) last.slots.push({ ran: span });
    else begin({ slots: [{ ran: span }] }, owner);
  }
  return batches;
}

function belongsWith({ model, slots }: Batch, span: ToolSpan): boolean {
  if (model) return model.response?.calls.length === 0 ? false : !model.response || overlaps(slots, span);
  return overlaps(slots, span);
}

function overlaps(slots: readonly Slot[], span: ToolSpan): boolean {
  return slots.some(({ ran }) => ran && startOf(span) < endOf(ran));
}

/** The latest request that the span can be the run of: by id, else by name and arguments, else by name. */
function findSlot(requests: readonly Slot[][], span: ToolSpan): Slot | undefined {
  for (let index = requests.length - 1; index >= 0; index--) {
    const waiting = (requests[index] ?? []).filter(({ asked, ran }) => asked && !ran);
    const byId = span.callId === undefined ? [] : waiting.filter(({ asked }) => asked?.id === span.callId);
    const named = (byId.length > 0 ? byId : waiting).filter(({ asked }) => asked?.tool === span.tool);
    const args = named.length > 1 ? canonicalJson(span.args) : undefined;
    const slot = named.find(({ asked }) => args && canonicalJson(asked?.args) === args) ?? named[0] ?? byId[0];
    if (slot) return slot;
  }
  return undefined;
}
