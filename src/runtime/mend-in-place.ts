import { mendedText, type ShownLookup } from "../engine/mended-text.ts";
import { MENDING_LIMITS } from "../engine/mending-limits.ts";
import type { Args } from "../expressions/expression.ts";
import type { CallResult, ToolCall } from "./calls.ts";
import type { CanLookUp, Lookup, Mender } from "./mender.ts";
import type { Step } from "./step.ts";

/** A call that toolrail made, and how it went. */
export interface MadeLookup extends CallResult {
  readonly tool: string;
  readonly args: Args;
}

export interface MendedRefusal {
  readonly text: string;
  readonly lookups: readonly MadeLookup[];
  /** The rules that would still refuse the call. */
  readonly rules: readonly string[];
}

/** A host that runs tools itself. */
export interface InPlacePort {
  readonly canLookUp: CanLookUp;
  /** Judges the lookups as a step of toolrail's own. */
  step(calls: readonly ToolCall[]): Promise<Step>;
  run(step: Step, position: number): Promise<CallResult>;
}

/** Makes the lookups for the refusals of a step that has ended. Gives the mended ones by position. */
export async function mendInPlace(mender: Mender, ended: Step, port: InPlacePort): Promise<Map<number, MendedRefusal>> {
  const made: { lookup: Lookup; result: CallResult }[] = [];
  const mended = new Map<number, MendedRefusal>();
  for (let mending = mender.begin(ended); mending; ) {
    const { lookups, advice, next } = await mender.nextRound(mending, port.canLookUp);
    mending = lookups.length > 0 ? next : undefined;
    if (mending) {
      const step = await port.step(lookups.map(({ tool, args }) => ({ tool, args })));
      made.push(
        ...(await Promise.all(lookups.map(async (lookup, at) => ({ lookup, result: await port.run(step, at) })))),
      );
      await step.end();
      continue;
    }
    for (const { refused, rules, text, replacesRefusal } of advice) {
      const own = made
        .filter(({ lookup }) => lookup.refused.position === refused.position)
        .map(({ lookup: { tool, args }, result }) => ({ ...result, tool, args }));
      if (own.length === 0 && !replacesRefusal) continue;
      mended.set(refused.position, { text: mendedText(refused.tool, own.map(shown), text), lookups: own, rules });
    }
  }
  return mended;
}

function shown({ tool, args, text, isError }: MadeLookup): ShownLookup {
  return { tool, args, isError, text: text.length > MENDING_LIMITS.characters ? undefined : text };
}
