import type { Context } from "../expressions/expression.ts";
import { isGlob } from "../expressions/tool-set.ts";
import type { MemoryView, Objection, PlannedCall } from "../rules/call.ts";
import type { Memory } from "../rules/memory.ts";
import type { Rule, RuleWithPrecedence } from "../rules/rule.ts";
import { blockOf } from "./blocks.ts";
import { CAPPED, CAPPED_NOTICE, NOT_SELECTED, TOO_MANY_THOUGHTS } from "./built-ins.ts";
import { explain, type Finding, idsOf } from "./decision.ts";
import { brokenFirsts, pendingFirsts } from "./first.ts";
import { isSupplied } from "./lookups.ts";
import { viewOf } from "./opening.ts";
import { findOwed, isBinding } from "./owed.ts";
import type { RuleIndex } from "./rule-index.ts";
import { isSelected } from "./select.ts";
import { readTurn, type TurnEnd, type TurnState } from "./turn.ts";

export interface BlockedTool {
  readonly tool: string;
  readonly rules: readonly string[];
  readonly message: string;
}

/** How to steer the model's next step. It only steers: the gate decides. */
export interface Plan {
  /** The tools that are not blocked, the think tool among them. */
  readonly offered: readonly string[];
  readonly blocked: readonly BlockedTool[];
  readonly forced: string | null;
  /** No `first`, `followedBy` or `finish.requires` is unmet. */
  readonly mayFinish: boolean;
  readonly capped: boolean;
  /** In a capped turn, what to tell the model. */
  readonly notice?: string;
  /** Set if the last step ended the turn: do not call the model again. */
  readonly ended?: TurnEnd;
}

export function makePlan(
  ruleIndex: RuleIndex,
  memory: Memory,
  context: Context,
  now: Date,
  running?: ReadonlySet<number>,
): Plan {
  const tools = ruleIndex.tools ?? [];
  if (ruleIndex.trial) return { offered: [...tools], blocked: [], forced: null, mayFinish: true, capped: false };
  const turn = readTurn(memory);
  const view = viewOf(ruleIndex, memory, turn.fresh, running);
  const pending = pendingFirsts(ruleIndex, view, context, now).filter((rule) => rule.mode === "enforce");
  const offered: string[] = [];
  const blocked: BlockedTool[] = [];
  for (const tool of tools) {
    const findings = findBlocks(
      ruleIndex,
      { tool, context, now, annotations: ruleIndex.annotationsOf(tool) },
      turn,
      pending,
      view,
    );
    if (turn.capped) findings.unshift(CAPPED);
    if (findings.length === 0) offered.push(tool);
    else blocked.push({ tool, rules: idsOf(findings), message: explain(findings) });
  }
  const [only = turn.asked, ...others] = pending[0]?.tools.list(ruleIndex.tools) ?? [];
  const forces =
    only !== undefined &&
    !isGlob(only) &&
    others.length === 0 &&
    offered.includes(only) &&
    !awaitsThought(ruleIndex, { tool: only, context, now, annotations: ruleIndex.annotationsOf(only) }, turn);
  return {
    offered,
    blocked,
    forced: forces ? only : null,
    mayFinish: !findOwed(ruleIndex, view, pending).some(isBinding),
    capped: turn.capped,
    ...(turn.capped && { notice: CAPPED_NOTICE }),
    ...(turn.ended && { ended: turn.ended }),
  };
}

function findBlocks(
  ruleIndex: RuleIndex,
  planned: PlannedCall,
  turn: TurnState,
  pending: readonly RuleWithPrecedence[],
  view: MemoryView,
): Finding[] {
  const { tool } = planned;
  if (!isSelected(ruleIndex, view.memory, tool)) return [NOT_SELECTED];
  const toolRules = ruleIndex.forTool(tool);
  const findings: Finding[] = [];
  const add = (rule: Rule, objection: Objection | undefined): void => {
    if (objection && !isSupplied(ruleIndex, rule, objection)) findings.push({ by: rule, objection });
  };
  for (const rule of brokenFirsts(ruleIndex, pending, tool)) add(rule, rule.demands.precedence.objection(view));
  for (const rule of toolRules.rules) add(rule, blockOf(ruleIndex, rule, planned, view));
  if (toolRules.isThink && turn.thoughts >= ruleIndex.maxThoughts) findings.push(TOO_MANY_THOUGHTS);
  return findings;
}

function awaitsThought(ruleIndex: RuleIndex, planned: PlannedCall, { fresh }: TurnState): boolean {
  const { rules } = ruleIndex.forTool(planned.tool);
  return (
    !fresh &&
    rules.some(
      ({ demands, mode, when }) =>
        demands.thought !== undefined && mode === "enforce" && when?.testWithoutArgs(planned) !== false,
    )
  );
}
