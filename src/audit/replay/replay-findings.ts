import type { Reason } from "../../engine/decision.ts";
import { faultsOf } from "../../engine/effects.ts";
import type { Ending } from "../../engine/ending.ts";
import { asOutput } from "../../engine/read-output.ts";
import type { RuleIndex } from "../../engine/rule-index.ts";
import type { EndedCall } from "../../rules/call.ts";
import type { FinishedCall } from "../../rules/prior.ts";
import type { RecordedCall, RecordedResult } from "../../traces/recorded-events.ts";
import type { BrokenRule, Finding, Outcome, ResultError } from "../findings.ts";

/** What the replay of one conversation finds. */
export class ReplayFindings {
  readonly calls: Map<RecordedCall, { readonly number: number; outcome: Outcome }> = new Map();
  readonly findings: Finding[] = [];
  /** The calls of each step by their serial numbers, under the engine's clock at that step. */
  readonly steps: (readonly RecordedCall[] | undefined)[] = [];
  readonly resultErrors: ResultError[] = [];
  readonly #ruleIndex: RuleIndex;

  constructor(ruleIndex: RuleIndex) {
    this.#ruleIndex = ruleIndex;
  }

  number(calls: readonly RecordedCall[]): void {
    for (const call of calls) this.calls.set(call, { number: this.calls.size, outcome: "unknown" });
  }

  setEnding(call: RecordedCall | undefined, ended: EndedCall | undefined): void {
    const known = call && this.calls.get(call);
    if (!known || (ended?.outcome !== "succeeded" && ended?.outcome !== "failed")) return;
    known.outcome = ended.outcome;
    if (!this.#ruleIndex.readsResults) return;
    for (const message of faultsOf(this.#ruleIndex, ended))
      this.resultErrors.push({ call: known.number, tool: ended.call.tool, message });
  }

  brokenRules(reasons: readonly Reason[]): BrokenRule[] {
    return reasons.map(({ rule, message, warning = false, error, unmet, evidence, facts }) => {
      const origin = (evidence as FinishedCall | undefined)?.origin;
      return {
        rule,
        message,
        warning,
        error,
        unmet: unmet && !message.includes(unmet) ? unmet : undefined,
        facts,
        evidence: origin && this.steps[origin.step]?.[origin.serial],
      };
    });
  }
}

export function endingOf(result: RecordedResult | undefined): Ending | undefined {
  if (!result) return undefined;
  const { status, text, structured } = result;
  return { output: asOutput({ text, structured, isError: status !== "returned" }), failed: status === "failed" };
}
