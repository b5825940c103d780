import type { Plan } from "../engine/plan.ts";
import { TurnFailedError } from "../errors.ts";
import type { AgentRun } from "./agent-run.ts";
import type { ModelCall } from "./batch.ts";
import { type Provider, rejectsToolChoice, type Steering, steer } from "./steering.ts";

/** A message to add to the end of one request. It is not kept in the history. */
export interface Note {
  readonly role: "user" | "assistant";
  readonly text: string;
}

export interface Attempt {
  readonly steering: Steering;
  readonly blocked: ReadonlySet<string>;
  readonly notes: readonly Note[];
  /** An answer to this request has been rejected. */
  readonly isRetry: boolean;
  /** Stream nothing of the response: it may be rejected. */
  readonly hold: boolean;
}

/** What the policy needs to know of a response. */
export interface Reading {
  readonly text: string;
  readonly calls: readonly ModelCall[];
  readonly truncated: boolean;
  /** With no `calls`, it is still no answer: an error, or work that the framework goes on with. */
  readonly isNoAnswer: boolean;
  /** Some of its text or calls have been streamed, and can't be taken back. */
  readonly isShown: boolean;
}

/** One framework's way to call its model for one step. */
export interface ModelPort<Event, Response extends Reading> {
  readonly provider: Provider;
  /** The function tools in the request. */
  readonly tools: readonly string[];
  readonly canMask: boolean;
  /** The request has other tools, or a format for the answer, which a mask or the choice "none" could shut out. */
  readonly hasOtherTools: boolean;
  /** The application mends calls that don't parse. */
  readonly repairs: boolean;
  /** A plain question, for the selector. */
  ask(prompt: string): Promise<string>;
  /** Yields what may be streamed at once. */
  send(attempt: Attempt): AsyncGenerator<Event, Response>;
}

/**
 * Asks the model until it calls tools, which are then judged, or gives an answer that the policy accepts.
 * Returns the response to keep or, if a terminal tool has ended the turn, its report.
 */
export async function* respond<Event, Response extends Reading>(
  run: AgentRun,
  port: ModelPort<Event, Response>,
): AsyncGenerator<Event, Response | string> {
  const rejected: Note[] = [];
  for (;;) {
    const plan = await run.plan((prompt) => port.ask(prompt));
    if (plan.ended?.status === "failed") throw new TurnFailedError(plan.ended);
    if (plan.ended) return plan.ended.report;

    const response = yield* sendSteered(run, port, plan, rejected);
    const { text, calls, truncated, isShown } = response;
    const canRetry = !isShown && !port.repairs && !response.isNoAnswer && run.options.mode !== "warn";
    const malformed = canRetry && calls.length > 0 && calls.every((call) => call.malformed);
    if (calls.length > 0 && !malformed) {
      await run.judge(calls, truncated);
      return response;
    }
    if (response.isNoAnswer) return response;

    const verdict = await run.conversation.answer(text, { truncated, malformed });
    if (verdict.status === "retry" && !isShown) {
      if (text.trim() !== "") rejected.push({ role: "assistant", text });
      rejected.push({ role: "user", text: verdict.feedback });
      continue;
    }
    const message =
      "The answer was not accepted, and had been streamed. Set `holdAnswers` to have such answers retried.";
    run.ended =
      verdict.status === "retry"
        ? { status: "failed", reasons: verdict.reasons, warnings: verdict.warnings, message }
        : verdict;
    if (run.ended.status === "failed") throw new TurnFailedError(run.ended);
    return response;
  }
}

/** If the provider rejects the steering, the request is sent again without. */
async function* sendSteered<Event, Response extends Reading>(
  run: AgentRun,
  port: ModelPort<Event, Response>,
  plan: Plan,
  rejected: readonly Note[],
): AsyncGenerator<Event, Response> {
  const notes = plan.notice ? [...rejected, { role: "user", text: plan.notice } as const] : [...rejected];
  const blocked = new Set(plan.blocked.map(({ tool }) => tool));
  const attempt = (canChoose: boolean): Attempt => {
    const canMask = canChoose && port.canMask && !port.hasOtherTools;
    const steering = steer(plan, {
      tools: port.tools,
      provider: port.provider,
      visibility: run.options.visibility ?? (port.provider === "openai" && !canMask ? "remove" : undefined),
      canForce: canChoose && (plan.forced !== null || !port.hasOtherTools),
      canMask,
    });
    return { steering, notes, blocked, isRetry: rejected.length > 0, hold: run.holds(plan) };
  };
  const first = attempt(true);
  let events = port.send(first);
  // A rejection comes before the first event.
  const opening = await events.next().catch((error: unknown) => {
    const isSteered = first.steering.choice !== "auto" || first.steering.allowed !== undefined;
    if (!isSteered || !rejectsToolChoice(error)) throw error;
    events = port.send(attempt(false));
    return events.next();
  });
  if (opening.done) return opening.value;
  try {
    yield opening.value;
    return yield* events;
  } finally {
    await events.return(undefined as never);
  }
}

/** The result of a generator that has nothing to stream. */
export async function resultOf<Result>(generator: AsyncGenerator<never, Result>): Promise<Result> {
  return (await generator.next()).value;
}
