import { isDeepStrictEqual } from "node:util";
import type { Policy } from "toolrail";
import { expect } from "vitest";
import { answerText } from "../../src/engine/answer-text.ts";
import { withoutExpressions } from "../../src/policy/without-expressions.ts";
import type { ModelRequest, ModelStep, Stage, ToolEnding, TurnEnd } from "./host.ts";
import { type CallStep, callsOf, endingOf, endsTurn, type Step } from "./steps.ts";

type Event = Parameters<Stage["options"]["onDecision"]>[0];
type Call = { tool: string; args: Record<string, unknown> };

const toCall = ({ call, args = {} }: CallStep): Call => ({ tool: call, args });
const asSet = (items: readonly unknown[] = []) => [...items].sort((a, b) => sortKey(a).localeCompare(sortKey(b)));
const sortKey = (item: unknown) => JSON.stringify(item);

/** One model response: what it should lead to, and what it did lead to. */
export class PlayedStep {
  readonly events: Event[] = [];
  private readonly ran: Call[] = [];
  private readonly asked: Call[] = [];
  private readonly calls: CallStep[];
  private readonly toRun: CallStep[];

  constructor(
    private readonly step: Step,
    readonly number: number,
    private readonly request: ModelRequest,
    private readonly policy: Policy,
  ) {
    this.calls = callsOf(step);
    this.toRun = this.admitted();
  }

  response(): ModelStep {
    return {
      text: this.step.answer ?? "",
      calls: this.calls.map((call, position) => ({ id: this.idOf(position), ...structuredClone(toCall(call)) })),
      truncated: this.step.stop === "length",
      malformed: this.step.malformed ?? false,
    };
  }

  /** Its calls as the turn's outcome should list them. How one ends that did not fail is for the policy to say. */
  listed(): object[] {
    return this.calls.flatMap(({ call: tool, refused, fails }, position) => {
      const status = refused ? "refused" : fails ? "failed" : expect.stringMatching(/^(?!refused)/);
      return tool === this.policy.thinkTool?.name ? [] : { tool, id: this.idOf(position), status };
    });
  }

  execute(tool: string, args: Call["args"]): ToolEnding {
    this.ran.push({ tool, args });
    const index = this.toRun.findIndex((call) => isDeepStrictEqual(toCall(call), { tool, args }));
    const [call] = index < 0 ? [] : this.toRun.splice(index, 1);
    return endingOf(call ?? { call: tool });
  }

  approve(tool: string, args: Call["args"]): boolean {
    const number = this.asked.push({ tool, args });
    return this.calls.filter((call) => call.asked)[number - 1]?.asked === "approve";
  }

  /** The turn went on, with this request to the model. */
  expectNext(next: ModelRequest): void {
    this.expectEffects();
    expect(endsTurn(this.step), "the turn should have ended, but the model was called again").toBe(false);
    for (const [position, call] of this.calls.entries()) {
      const results = next.results.filter(({ id }) => id === this.idOf(position));
      expect(results, `the results sent to the model for call ${position}`).toHaveLength(1);
      const [{ text, isError, isPersonsOwn }] = results;
      const ending = endingOf(call);
      // Some frameworks pass a flagged result on as ordinary JSON.
      if (call.refused || ending.kind === "fails" || ending.kind === "throws")
        expect(isError, `call ${position} is an error`).not.toBe(false);
      if (call.mended) this.expectMended(call, text, next);
      else if (isPersonsOwn) expect(call.asked, "a rejection in the person's own words").toBe("reject");
      else if (call.refused) {
        // A stream that may reach a browser holds no CEL.
        const told = [text, this.decisionAt(position).message].map((one) => withoutExpressions(this.policy, one));
        expect(told[0]).toContain(told[1]);
      } else if (call.call !== this.policy.thinkTool?.name) expect(text).toContain(ending.text);
      for (const { tool } of call.mended?.length === 0 ? [] : (call.fix ?? [])) expect(text).toContain(tool);
    }
    if (this.step.retry) {
      const answer = this.events.findLast((event) => event.type === "answer");
      expect([answer?.status, asSet(answer?.reasons)]).toEqual(["retry", asSet(this.step.retry)]);
      const feedback =
        countWords(next.text) - countWords(this.request.text) - countWords(answerText(this.step.answer ?? ""));
      expect(feedback, "words of feedback sent to the model").toBeGreaterThan(0);
    }
  }

  /** The turn ended, with this outcome. */
  expectEnd(end: TurnEnd): void {
    this.expectEffects();
    const { answer, ends, failed, signal, capped } = this.step;
    expect(endsTurn(this.step), `the turn should have gone on, but ended with ${JSON.stringify(end)}`).toBe(true);
    expect(end?.status).toBe(ends ?? (failed ? "failed" : "final"));
    if (end.status === "failed") {
      if (failed) expect(asSet(end.reasons)).toEqual(asSet(failed));
      return;
    }
    if (answer !== undefined) expect(end.report).toBe(answerText(answer));
    if (signal !== undefined) expect(end.signal ?? null).toBe(signal);
    if (capped !== undefined) expect(end.capped).toBe(capped);
  }

  private expectMended({ call, mended = [], stillRefused }: CallStep, text: string, next: ModelRequest): void {
    for (const lookup of mended) {
      expect(text).toContain(`${lookup.call}(${JSON.stringify(lookup.args ?? {})})`);
      expect(text).toContain(endingOf(lookup).text);
    }
    expect(text).toContain(stillRefused ? `${call} still can't run` : `Call ${call} again now`);
    const unwritten = next.results.filter(({ id }) => !id.startsWith("call_"));
    expect(unwritten, "results of calls that the model did not write").toEqual([]);
  }

  private expectEffects(): void {
    expect(asSet(this.ran), "the side effects that ran").toEqual(asSet(this.admitted().map(toCall)));
    expect(this.asked, "the approvals asked for").toEqual(this.calls.filter((call) => call.asked).map(toCall));
    for (const [position, call] of this.calls.entries()) {
      const { verdict, rules, warnings, fix } = this.decisionAt(position);
      expect({ verdict, rules: asSet(rules), warnings: asSet(warnings) }, `call ${position}`).toEqual({
        verdict: call.refused ? "refuse" : "allow",
        rules: asSet(call.refused),
        warnings: asSet(call.warned),
      });
      if (call.fix) expect(asSet(fix), `the fix of call ${position}`).toEqual(asSet(call.fix));
    }
  }

  /** The calls that should have a side effect. */
  private admitted(): CallStep[] {
    const own = this.calls.filter((call) => !call.refused && call.call !== this.policy.thinkTool?.name);
    return [...own, ...this.calls.flatMap((call) => call.mended ?? [])];
  }

  private decisionAt(position: number) {
    const decision = this.events.findLast(
      (event) => event.type === "call" && !event.mending && event.position === position,
    );
    if (decision?.type !== "call") throw new Error(`No decision was reported for call ${position}.`);
    return decision;
  }

  private idOf(position: number): string {
    return `call_${this.number}_${position}`;
  }
}

function countWords(text: string): number {
  return text.match(/\p{L}+/gu)?.length ?? 0;
}
