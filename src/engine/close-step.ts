import type { Context } from "../expressions/expression.ts";
import type { MemoryView } from "../rules/call.ts";
import { noteDoubt } from "../rules/doubted.ts";
import type { RuleWithPrecedence } from "../rules/rule.ts";
import { watchTables } from "../rules/watched.ts";
import { ALONE } from "./built-ins.ts";
import { noteClaimedCalls } from "./claims.ts";
import { isOnRoute, pendingFirsts } from "./first.ts";
import { unlessOversized } from "./mending-limits.ts";
import { countThought, firstsOf, type Opening } from "./opening.ts";
import { findOwed, isBinding } from "./owed.ts";
import type { RuleIndex } from "./rule-index.ts";
import { type FailedTurn, type FinalAnswer, metRequirements, readTurn, type TurnEnd, writeTurn } from "./turn.ts";
import { type CallReport, listCalls, logCalls } from "./turn-calls.ts";

const OUT_OF_RETRIES: Omit<FailedTurn, "calls"> = {
  status: "failed",
  reasons: ["finish.capped"],
  message: "The model kept calling tools after it was told to answer.",
  warnings: [],
};

/** Grants what a step's successes permit, and counts the step. Its calls must have been settled. */
export function closeStep(
  ruleIndex: RuleIndex,
  opening: Opening,
  settled: readonly CallReport[],
  view: MemoryView,
  context: Context,
  now: Date,
): TurnEnd | undefined {
  const { memory } = view;
  const reports = opening.mending
    ? settled.map((report) => ({ ...report, ended: report.ended && unlessOversized(report.ended, memory) }))
    : settled;
  // The step may have begun under another policy.
  watchTables(memory, ruleIndex.watchIds, memory.clock + 1);
  const before = readTurn(memory);
  let { thoughts } = before;
  let [acted, thought, refused] = [false, false, 0];
  for (const { tool, ended, refusedBy } of reports) {
    thoughts = countThought(ruleIndex, thoughts, tool, ended !== undefined);
    if (!ended && refusedBy.length > 0) refused++;
    if (ended && tool !== ruleIndex.thinkTool) acted = true;
    if (ended?.outcome === "failed") {
      for (const permission of ruleIndex.forTool(tool).permissions)
        if (permission.takesFailureOf?.(ended.call)) permission.grant(ended, view);
    }
    if (ended?.outcome !== "succeeded" || !ended.prior) continue;
    if (tool === ruleIndex.thinkTool) thought = true;
    for (const permission of ruleIndex.forTool(tool).permissions)
      if (permission.tools.covers(ended.call) === true) permission.grant(ended, view);
    for (const tools of ruleIndex.finish.requires)
      if (tools.has(tool) && tools.covers(ended.call) === true)
        memory.set(metRequirements, tools.patterns.join(), true);
  }
  for (const { tool, ended } of reports) {
    if (!ended) continue;
    noteDoubt(ended, memory);
    for (const permission of ruleIndex.forTool(tool).permissions)
      if (permission.tools.covers(ended.call) !== false) permission.revise?.(ended, view);
  }
  for (const watch of ruleIndex.stepWatchers)
    watch(
      reports.flatMap(({ ended }) => ended ?? []),
      view,
    );
  noteClaimedCalls(ruleIndex, memory, reports, context, now);
  const calls = ruleIndex.turnless ? undefined : logCalls(memory, before.calls, settled, ruleIndex.thinkTool);
  if (opening.mending) {
    // The step is not the model's, so it counts towards no cap, and lets no `first` rule lapse.
    writeTurn(memory, { ...before, fresh: before.fresh && !acted, calls });
    return undefined;
  }
  for (const rule of firstsOf(ruleIndex, opening)) {
    if (reports.some((report) => isMiss(ruleIndex, rule, report))) rule.demands.precedence.countMiss(memory);
  }

  const { maxSteps, maxRefusals, retries } = ruleIndex.finish;
  const steps = before.steps + 1;
  const refusals = refused === reports.length ? before.refusals + 1 : 0;
  const overCap = opening.capped && !ruleIndex.trial;
  const end =
    overCap && before.retries >= retries ? OUT_OF_RETRIES : terminalEnd(ruleIndex, reports, view, context, now);
  const ended = end && { ...end, calls: listCalls(memory, calls) };
  writeTurn(memory, {
    steps,
    refusals,
    retries: before.retries + Number(overCap),
    capped: before.capped || steps >= maxSteps || refusals >= maxRefusals,
    fresh: !acted && (before.fresh || thought),
    thoughts,
    calls,
    ended,
  });
  return ended;
}

function isMiss(ruleIndex: RuleIndex, rule: RuleWithPrecedence, { tool, ended, refusedBy }: CallReport): boolean {
  if (!isOnRoute(ruleIndex, rule, tool, ended?.call)) return false;
  if (ended) return ended.outcome !== "succeeded";
  // A refusal that says nothing about the first tool must not let the rule lapse.
  const excuses = (id: string): boolean =>
    ALONE.has(id) ||
    id === "store.unavailable" ||
    id === "call.tooMany" ||
    ruleIndex.firstRules.some((other) => other.id === id && (other !== rule || !ruleIndex.forTool(tool).isTerminal));
  return refusedBy.length > 0 && !refusedBy.some(excuses);
}

function terminalEnd(
  ruleIndex: RuleIndex,
  reports: readonly CallReport[],
  view: MemoryView,
  context: Context,
  now: Date,
): Omit<FinalAnswer, "calls"> | undefined {
  if (!ruleIndex.finish.terminal || ruleIndex.trial) return undefined;
  const prior = reports.findLast(({ tool }) => ruleIndex.forTool(tool).isTerminal)?.ended?.prior;
  if (!prior || reports.some(({ ended }) => ended?.outcome !== "succeeded")) return undefined;
  const owed = findOwed(ruleIndex, view, pendingFirsts(ruleIndex, view, context, now));
  if (owed.some(isBinding)) return undefined;
  return {
    status: "final",
    report: prior.text,
    signal: null,
    capped: false,
    tool: prior.tool,
    warnings: owed.map(({ by }) => by.id),
  };
}
