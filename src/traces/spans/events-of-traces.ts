import type { RecordedCall, RecordedEvent, StepEvent } from "../recorded-events.ts";
import { type Batch, recoverSteps, type StepCall } from "./recover-steps.ts";
import { endOf, type ModelSpan, type Span, startOf } from "./span.ts";
import { SpanTree } from "./span-tree.ts";

/** The events of the conversation that these traces are the turns of. None, if they hold no model or tool span. */
export function eventsOfTraces(traces: readonly Span[][]): RecordedEvent[] {
  const trees = traces
    .map((spans) => new SpanTree(spans))
    .filter((tree) => tree.models.length + tree.tools.length > 0)
    .sort((a, b) => beginningOf(a) - beginningOf(b));
  const events = trees.flatMap(eventsOfTrace);
  // The sort is stable, so on a tie a result stays between its own step and the next.
  if (events.every((event) => event.at !== undefined)) events.sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
  return [...historyBefore(trees[0]), ...events];
}

function beginningOf({ models, tools }: SpanTree): number {
  return Math.min(...[models[0], tools[0]].flatMap((span) => (span ? startOf(span) : [])));
}

function eventsOfTrace(tree: SpanTree): RecordedEvent[] {
  const events: RecordedEvent[] = [];
  const batches = recoverSteps(tree);
  const first = batches[0]?.model;
  // A trace whose first prompt ends with results resumes a turn, as after an approval.
  if (!first?.results.length) {
    events.push({ type: "user", text: first?.user ?? "", at: (first ?? tree.tools[0])?.start });
  }
  let answered = false;
  for (const batch of batches) {
    const { model, stepCalls } = batch;
    const speaksToUser = model !== undefined && !tree.isInsideTool(model);
    if (speaksToUser && answered && model.user !== undefined)
      events.push({ type: "user", text: model.user, at: model.start });
    if (speaksToUser)
      answered = stepCalls.length === 0 && model.response !== undefined && model.response.stop !== "paused";
    if (stepCalls.length > 0 || (speaksToUser && answered)) events.push(...eventsOfBatch(batch, tree.models));
  }
  return events;
}

function eventsOfBatch({ model, stepCalls }: Batch, models: readonly ModelSpan[]): RecordedEvent[] {
  const starts = stepCalls.flatMap(({ ran }) => ran?.start ?? []);
  const at = starts.length > 0 ? starts.reduce((a, b) => Math.min(a, b)) : model?.end;
  const step: StepEvent = {
    type: "step",
    text: model?.response?.text ?? "",
    calls: [],
    stop: model?.response?.stop ?? "done",
    at,
  };
  const events: RecordedEvent[] = [step];
  for (const [position, stepCall] of stepCalls.entries()) {
    const { call, finished } = callOf(stepCall, model && resultSeen(stepCall, position, model, models));
    step.calls.push(call);
    if (call.result)
      events.push({ type: "result", call, at: finished === undefined ? at : Math.max(finished, at ?? 0) });
  }
  return events;
}

type Seen = { readonly result: ModelSpan["results"][number]; readonly at: number | undefined };

/** The result as a later prompt shows it. */
function resultSeen(
  { asked, ran }: StepCall,
  position: number,
  model: ModelSpan,
  models: readonly ModelSpan[],
): Seen | undefined {
  const id = asked?.id ?? ran?.callId;
  for (let index = models.indexOf(model) + 1; index < models.length; index++) {
    const later = models[index] as ModelSpan;
    if (ran && startOf(later) < endOf(ran)) continue;
    const byId = id === undefined ? undefined : later.results.find((result) => result.id === id);
    const byPosition = id === undefined && !ran ? later.results[position] : undefined;
    const result = byId ?? byPosition;
    if (result) return { result, at: later.start };
    if (id === undefined) break;
  }
  return undefined;
}

/** The tool span knows what ran and how it ended. The prompts fill in what it did not capture. */
function callOf(
  { asked, ran }: StepCall,
  seen: Seen | undefined,
): { call: RecordedCall; finished: number | undefined } {
  const own = ran?.result;
  const knowsBest =
    own && (own.status !== "returned" || (own.text !== "" && (seen?.result.status ?? "returned") === "returned"));
  const call = {
    id: asked?.id ?? ran?.callId,
    tool: asked?.tool ?? ran?.tool ?? "",
    args: argumentsRun(ran?.args, asked?.args) ?? {},
    result: knowsBest ? own : (seen?.result ?? own ?? asked?.result),
  };
  return { call, finished: ran ? ran.end : seen?.at };
}

type Args = RecordedCall["args"];

/** Arguments with no name in common with the model's are a tracer's own wrapping, such as `{ input: "A1" }`. */
function argumentsRun(ran: Args | undefined, asked: Args | undefined): Args | undefined {
  if (!ran || !asked || Object.keys(asked).length === 0) return ran ?? asked;
  return Object.keys(ran).some((name) => Object.hasOwn(asked, name)) ? ran : asked;
}

/** Earlier turns that no trace in the file covers, but the first prompt repeats. */
function historyBefore(tree: SpanTree | undefined): RecordedEvent[] {
  const first = tree?.models[0];
  if (!tree || !first?.history || beginningOf(tree) < startOf(first)) return [];
  const history = first.user === undefined ? first.history : first.history.slice(0, -1);
  if (!history.some((event) => event.type === "step" && event.calls.length > 0)) return [];
  return history.flatMap((event): RecordedEvent[] => {
    const finished = event.type === "step" ? event.calls.filter((call) => call.result) : [];
    return [event, ...finished.map((call) => ({ type: "result" as const, call, at: undefined }))];
  });
}
