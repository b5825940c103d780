import { Fault } from "../expressions/expression.ts";
import { isTooDeep } from "../nesting.ts";
import { REJECTED, wasRejected } from "../rules/approve.ts";
import type { Call, MemoryView, Objection } from "../rules/call.ts";
import { callWithFacts } from "../rules/facts/fact-reader.ts";
import type { Rule } from "../rules/rule.ts";
import { asPossibleMatch, uncheckable } from "../rules/words.ts";
import {
  CAPPED,
  incompleteThought,
  NOT_SELECTED,
  TOO_DEEP,
  TOO_MANY_THOUGHTS,
  TRUNCATED,
  unknownTool,
} from "./built-ins.ts";
import { type Decision, decide, type Finding } from "./decision.ts";
import { brokenFirsts } from "./first.ts";
import { firstsOf, type Opening } from "./opening.ts";
import { findOwed } from "./owed.ts";
import type { RuleIndex, ToolRules } from "./rule-index.ts";
import { isSelected } from "./select.ts";

export interface Standing {
  /** Thoughts in a row just before this call. */
  readonly thoughts: number;
  /** A person's answer about exactly this call. */
  readonly approved: boolean | undefined;
  /** By id, what rules said live that a replay can't ask again. */
  readonly given?: ReadonlyMap<string, Objection | undefined> | undefined;
}

/** Judges one call. It changes nothing. */
export function judge(
  ruleIndex: RuleIndex,
  proposed: Call,
  opening: Opening,
  standing: Standing,
  view: MemoryView,
): Decision {
  const toolRules = ruleIndex.forTool(proposed.tool);
  const call = callWithFacts(proposed, ruleIndex.policy.facts, view, toolRules.mayChangeLoaded);
  view.loaded?.startCall();
  // In a trial too: such arguments have been cut, so they are not the ones that the model wrote.
  if (isTooDeep(call.args)) return decide(call.tool, [TOO_DEEP], false);
  const alone = refusalBeforeRules(ruleIndex, toolRules, call, opening, view);
  if (alone) return decide(call.tool, [alone], ruleIndex.trial);

  const findings: Finding[] = [];
  let uncovered: Rule | undefined;
  for (const rule of toolRules.rules) {
    call.facts?.reset(rule.id);
    const isGiven = standing.given?.has(rule.id);
    const matches = isGiven || rule.tools.covers(call);
    const covers = isGiven || (matches !== false && (rule.when?.test(call) ?? true));
    if (covers === false && isApproval(rule)) uncovered ??= rule;
    if (covers === false) continue;
    const found = isGiven
      ? standing.given?.get(rule.id)
      : covers instanceof Fault
        ? uncheckable(covers, rule.when?.mayRead("args") ?? false)
        : rule.judge(call, view);
    if (!found) continue;
    const explained = call.facts && !isGiven && found !== REJECTED ? call.facts.explain(found) : found;
    let objection = matches instanceof Fault ? asPossibleMatch(explained, rule.tools, call, matches) : explained;
    if (objection.remedy === "none" && objection !== REJECTED && rule.when?.isFixed === false)
      objection = { ...objection, remedy: "tell-user" };
    const isAnswered = objection.asks && standing.approved !== undefined && rule.mode !== "warn";
    if (isAnswered && standing.approved) continue;
    findings.push({ by: rule, objection: isAnswered ? REJECTED : objection, message: rule.template?.fill(call) });
  }
  // A person's no stands, though the context, the time or the policy has changed since they were asked.
  const isRejected = standing.approved === false || (uncovered && wasRejected(call, view));
  if (isRejected && !findings.some(({ by }) => isApproval(by))) {
    findings.push({ by: uncovered ?? { id: "call.declined" }, objection: REJECTED });
  }
  if (opening.first.length > 0 || toolRules.isTerminal) {
    const pending = firstsOf(ruleIndex, opening);
    const owed = toolRules.isTerminal ? findOwed(ruleIndex, view, pending, call) : [];
    const broken = brokenFirsts(ruleIndex, pending, call.tool, call).filter(
      (rule) => !owed.some(({ by }) => by === rule),
    );
    findings.push(...broken.map((rule) => ({ by: rule, objection: rule.demands.precedence.objection(view) })), ...owed);
    const place = ({ by }: Finding): number => ruleIndex.rules.indexOf(by as Rule) >>> 0;
    findings.sort((a, b) => place(a) - place(b));
  }
  if (toolRules.isThink) {
    const incomplete = incompleteThought(ruleIndex, call.args);
    if (incomplete) findings.push(incomplete);
    if (standing.thoughts >= ruleIndex.maxThoughts) findings.push(TOO_MANY_THOUGHTS);
  }
  return decide(call.tool, findings, ruleIndex.trial);
}

function isApproval({ demands, mode }: Partial<Rule>): boolean {
  return demands?.approval === true && mode === "enforce";
}

function refusalBeforeRules(
  ruleIndex: RuleIndex,
  toolRules: ToolRules,
  { tool }: Call,
  opening: Opening,
  { memory }: MemoryView,
): Finding | undefined {
  if (opening.capped) return CAPPED;
  if (opening.truncated && ruleIndex.defaults) return TRUNCATED;
  if (!toolRules.isKnown && opening.nested) return undefined;
  if (!toolRules.isKnown && ruleIndex.defaults)
    return unknownTool(tool, ruleIndex.tools?.filter((name) => isSelected(ruleIndex, memory, name)) ?? []);
  return isSelected(ruleIndex, memory, tool) ? undefined : NOT_SELECTED;
}
