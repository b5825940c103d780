import { Fault } from "../expressions/expression.ts";
import { REJECTED, wasRejected } from "../rules/approve.ts";
import type { Call, Scene } from "../rules/call.ts";
import type { AnyRule } from "../rules/kinds.ts";
import { uncheckable } from "../rules/words.ts";
import { CAPPED, incompleteThought, NOT_SELECTED, TOO_MANY_THOUGHTS, TRUNCATED, unknownTool } from "./built-ins.ts";
import { type Decision, decide, type Finding } from "./decision.ts";
import { brokenFirsts } from "./first.ts";
import { firstsOf, type Opening } from "./opening.ts";
import { findOwed } from "./owed.ts";
import type { Page, Rulebook } from "./rule-index.ts";
import { isSelected } from "./select.ts";

export interface Standing {
  /** Thoughts in a row just before this call. */
  readonly thoughts: number;
  /** A person's answer about exactly this call. */
  readonly approved: boolean | undefined;
}

/** Judges one call. It changes nothing. */
export function judge(book: Rulebook, call: Call, opening: Opening, standing: Standing, scene: Scene): Decision {
  const page = book.page(call.tool);
  const alone = refusalBeforeRules(book, page, call, opening, scene);
  if (alone) return decide(call.tool, [alone], book.trial);

  const findings: Finding[] = [];
  let uncovered: AnyRule | undefined;
  for (const rule of page.rules) {
    const covers = rule.when ? rule.when.test(call) : true;
    if (covers === false && isApproval(rule)) uncovered ??= rule;
    if (covers === false) continue;
    const objection =
      covers instanceof Fault ? uncheckable(covers, rule.when?.mayRead("args") ?? false) : rule.judge(call, scene);
    if (!objection) continue;
    if (!objection.asks || standing.approved === undefined || rule.mode === "warn")
      findings.push({ by: rule, objection });
    else if (!standing.approved) findings.push({ by: rule, objection: REJECTED });
  }
  // A person's no stands, though the context, the time or the policy has changed since they were asked.
  const isRejected = standing.approved === false || (uncovered && wasRejected(call, scene));
  if (isRejected && !findings.some(({ by }) => isApproval(by as AnyRule))) {
    findings.push({ by: uncovered ?? { id: "call.declined" }, objection: REJECTED });
  }
  if (opening.first.length > 0 || page.isTerminal) {
    const pending = firstsOf(book, opening);
    const owed = page.isTerminal ? findOwed(book, scene, pending, call) : [];
    const broken = brokenFirsts(book, pending, call.tool).filter((rule) => !owed.some(({ by }) => by === rule));
    findings.push(...broken.map((rule) => ({ by: rule, objection: rule.objection(scene) })), ...owed);
    const place = ({ by }: Finding): number => book.rules.indexOf(by as AnyRule) >>> 0;
    findings.sort((a, b) => place(a) - place(b));
  }
  if (page.isThink) {
    const incomplete = incompleteThought(book, call.args);
    if (incomplete) findings.push(incomplete);
    if (standing.thoughts >= book.maxThoughts) findings.push(TOO_MANY_THOUGHTS);
  }
  return decide(call.tool, findings, book.trial);
}

function isApproval({ kind, mode }: AnyRule): boolean {
  return kind === "approve" && mode === "enforce";
}

function refusalBeforeRules(
  book: Rulebook,
  page: Page,
  { tool }: Call,
  opening: Opening,
  { memory }: Scene,
): Finding | undefined {
  if (opening.capped) return CAPPED;
  if (opening.truncated && book.defaults) return TRUNCATED;
  if (!page.isKnown && book.defaults)
    return unknownTool(tool, book.tools?.filter((name) => isSelected(book, memory, name)) ?? []);
  return isSelected(book, memory, tool) ? undefined : NOT_SELECTED;
}
