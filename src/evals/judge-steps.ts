import type { Ending } from "../engine/ending.ts";
import { asOutput } from "../engine/read-output.ts";
import { Replay } from "../engine/replay.ts";
import { RuleIndex } from "../engine/rule-index.ts";
import { compiled, type Policy } from "../policy/policy.ts";
import { holds } from "./match-calls.ts";
import type { Moment, RecordedCall } from "./recorder.ts";
import type { TrialCall, TrialStep } from "./report.ts";

const UNKNOWN_TOOL = "call.unknown";

/** Replays what ran under the whole policy, so that "forbidden" means the same in every mode. */
export function judgeSteps(moments: readonly Moment[], policy: Policy): TrialStep[] {
  // Where nobody is asked and nothing is selected, a replay can't tell what the answer would have been.
  const skip = compiled(policy).parts.filter(({ needs }) => needs.includes("approval") || needs.includes("selector"));
  const ruleIndex = new RuleIndex(policy, { defaults: false, skip: skip.map(({ id }) => id) });
  const shared = new Map();
  const replays = new Map<string, Replay>();
  return moments.flatMap((moment, index): TrialStep[] => {
    const { turn, conversation } = moment;
    const replay = replays.get(conversation) ?? new Replay(ruleIndex, { shared });
    replays.set(conversation, replay);
    if ("calls" in moment) {
      const next = moments.slice(index + 1).find((later) => later.conversation === conversation);
      const calls = judgeCalls(moment.calls, replay, next && "calls" in next ? next.calls : []);
      return [{ turn, calls, ...(moment.calls[0]?.judged.mending && { mending: true }) }];
    }
    const { event } = moment;
    if (event.type === "turn") {
      replay.startTurn();
      return [];
    }
    if (event.type === "message") {
      replay.hear(event.text);
      return [];
    }
    replay.context = event.context;
    const { text, status, truncated, malformed, stopped, loaded, at } = event;
    const judged = replay.answer(text, { truncated, malformed, stopped, loaded, now: at });
    const forbidden = status === "final" && judged.status !== "final";
    return [{ turn, answer: text, status, ...(forbidden && { rules: judged.reasons }) }];
  });
}

function judgeCalls(calls: readonly RecordedCall[], replay: Replay, next: readonly RecordedCall[]): TrialCall[] {
  const first = calls[0]?.judged;
  replay.context = first?.context ?? {};
  const replayed = calls.map((call) => {
    const { tool, args, at, annotations, loaded } = call.judged;
    return {
      tool,
      args,
      at,
      annotations,
      loaded,
      ran: didRun(call),
      ending: endingOf(call),
      finishedAt: call.result?.at,
    };
  });
  const { decisions, outcomes } = replay.step(replayed, { now: first?.at, mending: first?.mending });
  return calls.map(({ judged: { tool, args, rules, fix, warnings } }, position): TrialCall => {
    const outcome = outcomes[position];
    if (outcome && outcome !== "withdrawn") return { tool, args, outcome, rules: decisions[position]?.rules ?? [] };
    const isFix = (call: RecordedCall): boolean =>
      didRun(call) && fix.some((named) => named.tool === call.judged.tool && holds(call.judged.args, named.args ?? {}));
    return {
      tool,
      args,
      outcome: "refused",
      rules: warnings.includes(UNKNOWN_TOOL) ? [UNKNOWN_TOOL] : rules,
      ...(fix.length > 0 && { fixMade: next.some(isFix) }),
    };
  });
}

/** A call to a tool that does not exist runs nothing, even where it is not refused. */
function didRun({ judged, result }: RecordedCall): boolean {
  if (judged.warnings.includes(UNKNOWN_TOOL)) return false;
  return result ? result.outcome !== "withdrawn" : judged.verdict === "allow";
}

function endingOf({ result }: RecordedCall): Ending | undefined {
  if (result?.text === undefined) return undefined;
  const { text, structured, outcome, threw, isError } = result;
  return { output: asOutput({ text, structured, isError: Boolean(threw || isError) }), failed: outcome === "failed" };
}
