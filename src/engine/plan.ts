import type { Context } from "../expressions/expression.ts";
import { isGlob } from "../expressions/tool-set.ts";
import type { Prospect, Scene } from "../rules/call.ts";
import type { FirstRule } from "../rules/first.ts";
import type { Memory } from "../rules/memory.ts";
import { blockOf } from "./blocks.ts";
import { CAPPED, CAPPED_NOTICE, NOT_SELECTED, TOO_MANY_THOUGHTS } from "./built-ins.ts";
import { explain, type Finding, idsOf } from "./decision.ts";
import { brokenFirsts, pendingFirsts } from "./first.ts";
import { sceneOf } from "./opening.ts";
import { findOwed, isBinding } from "./owed.ts";
import type { Rulebook } from "./rule-index.ts";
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
  book: Rulebook,
  memory: Memory,
  context: Context,
  now: Date,
  running?: ReadonlySet<number>,
): Plan {
  const tools = book.tools ?? [];
  if (book.trial) return { offered: [...tools], blocked: [], forced: null, mayFinish: true, capped: false };
  const turn = readTurn(memory);
  const scene = sceneOf(book, memory, turn.fresh, running);
  const pending = pendingFirsts(book, scene, context, now).filter((rule) => rule.mode === "enforce");
  const offered: string[] = [];
  const blocked: BlockedTool[] = [];
  for (const tool of tools) {
    const findings = findBlocks(book, { tool, context, now }, turn, pending, scene);
    if (findings.length === 0) offered.push(tool);
    else blocked.push({ tool, rules: idsOf(findings), message: explain(findings) });
  }
  const [only, ...others] = pending[0]?.tools.list(book.tools) ?? [];
  const forces =
    only !== undefined &&
    !isGlob(only) &&
    others.length === 0 &&
    offered.includes(only) &&
    !awaitsThought(book, { tool: only, context, now }, turn);
  return {
    offered,
    blocked,
    forced: forces ? only : null,
    mayFinish: !findOwed(book, scene, pending).some(isBinding),
    capped: turn.capped,
    ...(turn.capped && { notice: CAPPED_NOTICE }),
    ...(turn.ended && { ended: turn.ended }),
  };
}

function findBlocks(
  book: Rulebook,
  prospect: Prospect,
  turn: TurnState,
  pending: readonly FirstRule[],
  scene: Scene,
): Finding[] {
  const { tool } = prospect;
  if (turn.capped) return [CAPPED];
  if (!isSelected(book, scene.memory, tool)) return [NOT_SELECTED];
  const page = book.page(tool);
  const findings: Finding[] = brokenFirsts(book, pending, tool).map((rule) => ({
    by: rule,
    objection: rule.objection(scene),
  }));
  for (const rule of page.rules) {
    const objection = blockOf(rule, prospect, scene);
    if (objection) findings.push({ by: rule, objection });
  }
  if (page.isThink && turn.thoughts >= book.maxThoughts) findings.push(TOO_MANY_THOUGHTS);
  return findings;
}

function awaitsThought(book: Rulebook, prospect: Prospect, { fresh }: TurnState): boolean {
  const { rules } = book.page(prospect.tool);
  return (
    !fresh &&
    rules.some(
      ({ kind, mode, when }) => kind === "think" && mode === "enforce" && when?.testWithoutArgs(prospect) !== false,
    )
  );
}
