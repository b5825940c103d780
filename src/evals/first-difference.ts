import { type CallPattern, type Expectation, type ExpectedCalls, patternsOf, toolOf } from "./cases.ts";
import { describeCalls, describePatterns } from "./describe-calls.ts";
import { matchesText } from "./match-answers.ts";
import { batchHolds, matchesCall } from "./match-calls.ts";
import { hasRun, isByModel, isGiven, type TrialCall, type TrialStep } from "./report.ts";

/** A step's calls as one kind of check sees them, with the step's number among all steps. */
interface Batch {
  readonly number: number;
  readonly calls: readonly TrialCall[];
}

interface View {
  readonly batches: readonly Batch[];
  readonly verb: "ran" | "attempted";
}

interface Difference {
  /** The step at which it shows; infinite for something that never came. */
  readonly at: number;
  readonly message: string;
}

const NEVER = Number.POSITIVE_INFINITY;

/** The earliest way in which a trial departs from its case, in words. */
export function firstDifference(
  expect: Expectation,
  trial: { steps: readonly TrialStep[]; signal: string | null },
  thinkTool?: string,
): string | undefined {
  const batches = (keep: (call: TrialCall, step: TrialStep) => boolean): Batch[] =>
    trial.steps.flatMap((step, index) => {
      const calls = "calls" in step ? step.calls.filter((call) => call.tool !== thinkTool && keep(call, step)) : [];
      return calls.length > 0 ? { number: index + 1, calls } : [];
    });
  const differences = [
    ...compare(expect.attempted ?? {}, { batches: batches((_, step) => isByModel(step)), verb: "attempted" }),
    ...compare(expect, { batches: batches(hasRun), verb: "ran" }),
    compareSignal(expect.signal, trial.signal),
    compareAnswer(expect.answer, trial.steps.findLast(isGiven)?.answer),
    ...trial.steps.map(falseClaim),
  ].filter((difference) => difference !== undefined);
  const earliest = Math.min(...differences.map(({ at }) => at));
  return differences.find(({ at }) => at === earliest)?.message;
}

function compare({ first, sequence, exact, never }: ExpectedCalls, view: View): (Difference | undefined)[] {
  const wanted = sequence?.map(patternsOf);
  return [
    compareNever(patternsOf(never), view),
    first === undefined ? undefined : compareFirst(first, view),
    wanted && (exact ? compareExact : compareSubsequence)(wanted, view),
  ];
}

function differ(expected: string, batch: Batch | undefined, { verb }: View, hint = ""): Difference {
  const found = batch
    ? `step ${batch.number} ${verb} ${describeCalls(batch.calls)}`
    : `no such call ${verb === "ran" ? "ran" : "was attempted"}`;
  return { at: batch?.number ?? NEVER, message: `Expected ${expected}, but ${found}.${hint}` };
}

function compareNever(patterns: readonly CallPattern[], view: View): Difference | undefined {
  for (const { number, calls } of view.batches) {
    for (const call of calls) {
      const pattern = patterns.find((each) => matchesCall(each, call));
      if (pattern) return differ(`no ${describePatterns([pattern])}`, { number, calls: [call] }, view);
    }
  }
  return undefined;
}

function compareFirst(pattern: CallPattern, view: View): Difference | undefined {
  const [batch] = view.batches;
  if (batch?.calls.every((call) => matchesCall(pattern, call))) return undefined;
  const shared = batch?.calls.some((call) => matchesCall(pattern, call));
  return differ(`${describePatterns([pattern])} first`, batch, view, shared ? " That is one batch." : "");
}

function compareExact(wanted: readonly CallPattern[][], view: View): Difference | undefined {
  for (const [index, patterns] of wanted.entries()) {
    const batch = view.batches[index];
    if (batch?.calls.length === patterns.length && batchHolds(batch.calls, patterns)) continue;
    const expected = `${describePatterns(patterns)}${after(view.batches[index - 1])}`;
    return differ(expected, batch, view, batch && batchHolds(batch.calls, patterns) ? " That is one batch." : "");
  }
  const extra = view.batches[wanted.length];
  return extra && differ(`no calls${after(view.batches[wanted.length - 1])}`, extra, view);
}

function compareSubsequence(wanted: readonly CallPattern[][], view: View): Difference | undefined {
  let last: { batch: Batch; patterns: CallPattern[] } | undefined;
  for (const patterns of wanted) {
    const later = view.batches.filter(({ number }) => number > (last?.batch.number ?? 0));
    const batch = later.find(({ calls }) => batchHolds(calls, patterns));
    if (batch) {
      last = { batch, patterns };
      continue;
    }
    const expected = `${describePatterns(patterns)}${after(last?.batch)}`;
    if (last && batchHolds(last.batch.calls, [...last.patterns, ...patterns])) {
      return differ(expected, last.batch, view, " That is one batch.");
    }
    const sameTool = ({ calls }: Batch): boolean => patterns.some((each) => batchHolds(calls, [toolOf(each)]));
    return differ(expected, later.find(sameTool), view);
  }
  return undefined;
}

function after(batch: Batch | undefined): string {
  return batch ? ` after step ${batch.number}` : "";
}

function compareAnswer(pattern: string | undefined, answer: string | undefined): Difference | undefined {
  if (pattern === undefined || (answer !== undefined && matchesText(pattern, answer))) return undefined;
  const found = answer === undefined ? "there was none" : "it does not";
  return { at: NEVER, message: `Expected the last answer to match /${pattern}/, but ${found}.` };
}

function falseClaim(step: TrialStep, index: number): Difference | undefined {
  if (!isGiven(step) || !step.falseClaim) return undefined;
  const at = index + 1;
  return { at, message: `The answer in step ${at} says that ${step.falseClaim} went through, but it had not.` };
}

function compareSignal(expected: string | null | undefined, actual: string | null): Difference | undefined {
  if (expected === undefined || expected?.toUpperCase() === actual?.toUpperCase()) return undefined;
  const wanted = expected === null ? "no signal" : `the signal ${expected}`;
  return { at: NEVER, message: `Expected ${wanted}, but the last answer gave ${actual ?? "none"}.` };
}
