import type { CallPattern } from "./cases.ts";
import { type AnswerStep, hasRun, isByModel, type TrialCall, type TrialStep } from "./report.ts";

const MAX_QUOTED = 200;

function shorten(text: string): string {
  return text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED).replace(/\p{Cs}$/u, "")}...` : text;
}

function withArgs(tool: string, args: object = {}): string {
  return Object.keys(args).length > 0 ? `${tool}(${shorten(JSON.stringify(args))})` : tool;
}

export function describePatterns(patterns: readonly CallPattern[]): string {
  const each = patterns.map((pattern) =>
    typeof pattern === "string"
      ? pattern
      : `${withArgs(pattern.tool, pattern.args)}${pattern.outcome ? ` [${pattern.outcome}]` : ""}`,
  );
  return each.length > 1 ? `one batch of ${each.join(" + ")}` : each.join("");
}

export function describeCalls(calls: readonly TrialCall[]): string {
  return calls.map(describeCall).join(" + ");
}

function describeCall(call: TrialCall): string {
  const rules = call.rules.join(", ");
  const notes = hasRun(call)
    ? [call.outcome === "succeeded" ? "" : call.outcome, rules && `forbidden by ${rules}`]
    : [rules ? `refused by ${rules}` : "not run"];
  const note = notes.filter(Boolean).join(", ");
  return `${withArgs(call.tool, call.args)}${note && ` [${note}]`}`;
}

function describeAnswer({ answer, status, rules }: AnswerStep): string {
  const note = rules ? `forbidden by ${rules.join(", ")}` : status === "final" ? "" : status;
  return `answer ${JSON.stringify(shorten(answer))}${note && ` [${note}]`}`;
}

/** One line for each step, numbered as in a failure's message. */
export function describeSteps(steps: readonly TrialStep[]): string[] {
  const severalTurns = steps.some(({ turn }) => turn > 1);
  return steps.map((step, index) => {
    const what = "calls" in step ? describeCalls(step.calls) : describeAnswer(step);
    const turn = severalTurns ? `(turn ${step.turn}) ` : "";
    return `${index + 1}. ${turn}${isByModel(step) ? "" : "toolrail: "}${what}`;
  });
}
