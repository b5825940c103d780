import type { Call, EndedCall, MemoryView } from "../rules/call.ts";
import { callWithFacts } from "../rules/facts/fact-reader.ts";
import type { RuleIndex } from "./rule-index.ts";
import { readTurn, writeTurn } from "./turn.ts";

/** What each prohibition needs in order to settle a call, by its id. */
export type Receipts = readonly (readonly [id: string, receipt: unknown])[];

/** Counts a call against all that follow it. */
export function admit(ruleIndex: RuleIndex, judged: Call, view: MemoryView): Receipts {
  const toolRules = ruleIndex.forTool(judged.tool);
  const call =
    toolRules.prohibitions.length > 0
      ? callWithFacts(judged, ruleIndex.policy.facts, view, toolRules.mayChangeLoaded)
      : judged;
  const receipts: [string, unknown][] = [];
  for (const prohibition of toolRules.prohibitions) {
    if (prohibition.tools.covers(call) === false || prohibition.coveredBy?.when?.test(call) === false) continue;
    const receipt = prohibition.admit(call, view);
    if (receipt !== undefined) receipts.push([prohibition.id, receipt]);
  }
  // Where steps overlap, the next one must not find the thought still fresh.
  if (view.fresh && !toolRules.isThink) writeTurn(view.memory, { ...readTurn(view.memory), fresh: false });
  return receipts;
}

/** Confirms what a call's admission did, or takes it back. */
export function settle(ruleIndex: RuleIndex, receipts: Receipts, ended: EndedCall, view: MemoryView): void {
  for (const [id, receipt] of receipts) ruleIndex.prohibitions.get(id)?.settle(receipt, ended, view);
}

/** What went wrong in the expressions that take keys and values from a call's output. */
export function faultsOf(ruleIndex: RuleIndex, ended: EndedCall): string[] {
  const { permissions, prohibitions } = ruleIndex.forTool(ended.call.tool);
  return [...new Set([...permissions, ...prohibitions].flatMap((watcher) => watcher.faultOf?.(ended) ?? []))];
}
