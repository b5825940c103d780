import { answerText } from "../engine/answer-text.ts";
import { readSignal } from "../engine/read-signal.ts";
import { UsageError } from "../errors.ts";
import { durationInWords } from "../expressions/duration.ts";
import { errorMessage } from "../json.ts";
import { compiled, type Policy } from "../policy/policy.ts";
import type { EvalAgent, TrialSetup } from "./agent.ts";
import { CannedResults, withResults } from "./canned-results.ts";
import { type EvalCase, messagesOf } from "./cases.ts";
import { firstDifference } from "./first-difference.ts";
import { judgeSteps } from "./judge-steps.ts";
import type { LoadedCase } from "./load-recordings.ts";
import { markFalseClaims } from "./match-answers.ts";
import { Recorder } from "./recorder.ts";
import type { Tokens, Trial, TrialStep } from "./report.ts";

interface TrialPlan {
  readonly agent: EvalAgent;
  /** What the trial is judged by. */
  readonly policy: Policy;
  /** What the agent is given. */
  readonly given: Policy;
  readonly enforced: boolean;
  readonly timeoutMs: number;
}

export async function runTrial(evalCase: LoadedCase, plan: TrialPlan): Promise<Trial> {
  const { policy, timeoutMs } = plan;
  const started = performance.now();
  const recorder = new Recorder();
  const limit = new AbortController();
  let tokens: Tokens | null = null;
  const setup: TrialSetup = {
    policy: plan.given,
    options: { mode: plan.enforced ? "enforce" : "warn", onDecision: (event) => recorder.add(event) },
    id: crypto.randomUUID(),
    context: structuredClone({ ...evalCase.context }),
    signal: limit.signal,
    countTokens: ({ input, output }) => {
      tokens = { input: (tokens?.input ?? 0) + (input ?? 0), output: (tokens?.output ?? 0) + (output ?? 0) };
    },
  };

  const timeUp = new Promise<never>((_, reject) => (limit.signal.onabort = () => reject(limit.signal.reason)));
  const timer = setTimeout(() => limit.abort(new Error(`Timed out after ${durationInWords(timeoutMs)}.`)), timeoutMs);
  const canned = evalCase.results && new CannedResults(evalCase.results, () => limit.abort());
  const conversation = withResults(canned, () => converse(evalCase, plan.agent, setup, recorder));
  const error = await Promise.race([timeUp, conversation]).then(
    () => recorder.outage && `The store failed: ${recorder.outage}`,
    (thrown) => errorMessage(thrown) || "The agent threw an error with no message.",
  );
  clearTimeout(timer);

  const steps = markFalseClaims(judgeSteps(recorder.moments, policy), evalCase.expect.claims);
  const signal = lastSignal(steps, policy);
  const message =
    canned?.missing ??
    error ??
    recorder.failure ??
    firstDifference(evalCase.expect, { steps, signal }, policy.thinkTool?.name);
  return {
    status: error && !canned?.missing ? "error" : message ? "failed" : "passed",
    ...(message && { message }),
    steps,
    signal,
    tokens,
    durationMs: Math.round(performance.now() - started),
  };
}

async function converse(evalCase: EvalCase, agent: EvalAgent, setup: TrialSetup, recorder: Recorder): Promise<void> {
  const respond = await agent(setup);
  if (typeof respond !== "function")
    throw new UsageError("The agent must return a function that takes one user message.");
  for (const message of messagesOf(evalCase)) {
    setup.signal.throwIfAborted();
    const turn = ++recorder.turn;
    await respond(message);
    // With nothing seen, every `never` would hold.
    if (
      !recorder.moments.some((moment) => moment.turn === turn && ("calls" in moment || moment.event.type === "answer"))
    ) {
      throw new UsageError(
        `Eval saw no step in turn ${turn}. Pass setup.policy and setup.options to the host, and await the run.`,
      );
    }
    if ([...recorder.modes].some((mode) => mode !== setup.options.mode)) {
      throw new UsageError("The agent ran in the wrong mode. Pass all of setup.options to the host.");
    }
    recorder.endTurn();
  }
}

/** Read here, since an agent with no policy has nothing to read it with. */
function lastSignal(steps: readonly TrialStep[], policy: Policy): string | null {
  const format = compiled(policy).finish.signal;
  const last = steps.at(-1);
  const reading =
    format && last && "answer" in last && last.status === "final" && readSignal(answerText(last.answer), format);
  return reading && reading.status === "found" ? reading.value : null;
}
