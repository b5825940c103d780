import type { Call, EndedCall, Scene } from "../rules/call.ts";
import type { Rulebook } from "./rule-index.ts";
import { readTurn, writeTurn } from "./turn.ts";

/** What each prohibition needs in order to settle a call, by its id. */
export type Receipts = readonly (readonly [id: string, receipt: unknown])[];

/** Counts a call against all that follow it. */
export function admit(book: Rulebook, call: Call, scene: Scene): Receipts {
  const page = book.page(call.tool);
  const receipts: [string, unknown][] = [];
  for (const prohibition of page.prohibitions) {
    if (prohibition.coveredBy?.when?.test(call) === false) continue;
    const receipt = prohibition.admit(call, scene);
    if (receipt !== undefined) receipts.push([prohibition.id, receipt]);
  }
  // Where steps overlap, the next one must not find the thought still fresh.
  if (scene.fresh && !page.isThink) writeTurn(scene.memory, { ...readTurn(scene.memory), fresh: false });
  return receipts;
}

/** Confirms what a call's admission did, or takes it back. */
export function settle(book: Rulebook, receipts: Receipts, ended: EndedCall, scene: Scene): void {
  for (const [id, receipt] of receipts) book.prohibitions.get(id)?.settle(receipt, ended, scene);
}
