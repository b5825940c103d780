import type { Feature, ToolEnding } from "./host.ts";

/** The steps of a scenario file, as docs/policy.md describes them. */
export interface CallStep {
  call: string;
  args?: Record<string, unknown>;
  result?: unknown;
  fails?: boolean;
  errors?: boolean;
  throws?: boolean;
  refused?: string[];
  fix?: { tool: string; args?: Record<string, unknown> }[];
  warned?: string[];
  mended?: CallStep[];
  stillRefused?: string[];
  asked?: "approve" | "reject";
}

export interface Step extends Partial<CallStep> {
  batch?: CallStep[];
  stop?: "length";
  ends?: "final" | "failed";
  answer?: string;
  signal?: string | null;
  capped?: boolean;
  malformed?: boolean;
  retry?: string[];
  failed?: string[];
  plan?: { blocked?: string[]; forced?: string | null; mayFinish?: boolean };
  user?: string;
  pick?: string[];
  context?: Record<string, unknown>;
  loaded?: Record<string, unknown>;
  wait?: string | number;
  restart?: boolean;
  conversation?: string;
}

export const FIRST_CONVERSATION = "first-conversation";

export function callsOf(step: Step): CallStep[] {
  return step.batch ?? (step.call === undefined ? [] : [step as CallStep]);
}

export const isResponse = (step: Step) => step.answer !== undefined || callsOf(step).length > 0;
export const endsTurn = (step: Step) => step.ends !== undefined || (step.answer !== undefined && !step.retry);

export function endingOf({ result, fails, errors, throws }: CallStep): ToolEnding {
  const kind = throws ? "throws" : fails ? "fails" : errors ? "errors" : "returns";
  const text =
    result === undefined
      ? { returns: "ok", fails: "It did not work.", errors: "It went wrong.", throws: "It broke." }[kind]
      : result;
  return { kind, text: typeof text === "string" ? text : JSON.stringify(text) };
}

export function millisecondsOf(wait: string | number): number {
  if (typeof wait === "number") return wait;
  const unit = { s: 1e3, m: 6e4, h: 36e5, d: 864e5 }[wait.slice(-1)];
  if (!unit) throw new Error(`Not a duration: ${wait}`);
  return Number.parseFloat(wait) * unit;
}

/** The steps before the first that needs something the host lacks. */
export function playableSteps(steps: Step[], lacks: Feature[]): Step[] {
  const inMidTurn = new Set<string>();
  let conversation = FIRST_CONVERSATION;
  const end = steps.findIndex((step) => {
    conversation = step.conversation ?? conversation;
    const needs: Record<Feature, unknown> = {
      turns: step.user !== undefined,
      answers: step.answer !== undefined || step.ends || step.stop,
      responses: step.stop || step.malformed || callsOf(step).some((call) => call.refused?.includes("call.unknown")),
      batches: step.batch,
      lateClaims: step.batch?.slice(0, -1).some((call) => call.asked) && step.batch.some((call) => call.refused),
      plans: false,
      selector: step.pick,
      approval: callsOf(step).some((call) => call.asked),
      clock: step.wait,
      mending: callsOf(step).some((call) => call.mended),
      resume: (step.restart || step.context || step.conversation) && inMidTurn.has(conversation),
    };
    if (step.user !== undefined || endsTurn(step)) inMidTurn.delete(conversation);
    else if (step.plan || isResponse(step)) inMidTurn.add(conversation);
    return lacks.some((feature) => needs[feature]);
  });
  return end < 0 ? steps : steps.slice(0, end);
}
