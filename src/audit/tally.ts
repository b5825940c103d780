import type { ToolSet } from "../expressions/tool-set.ts";
import type { CompiledPolicy } from "../policy/policy.ts";
import type { AuditError, AuditedConversation, CountedResultError } from "./findings.ts";
import { Split } from "./split.ts";

/** Breaking one of these gives another code, such as `finish.capped`. */
const REPORTED_AS_OTHERS = new Set(["select", "finish.terminal", "finish.maxSteps", "finish.maxRefusals"]);
const MAX_TOOLS_REMEMBERED = 10_000;
const MAX_TOOLS_NAMED = 10;
const MAX_RESULT_ERRORS = 50;

export interface RuleCount {
  violations: number;
  /** Those with at least one violation of the rule. */
  conversations: number;
  /** The violations that came from an expression that could not be worked out. */
  errors: number;
  /** Calls and answers that a decision log shows were stopped, and that this rule stops. */
  refusals: number;
}

export interface Unchecked {
  readonly reason: string;
  conversations: number;
}

/** The totals of an audit. It keeps nothing of any one conversation. */
export class Tally {
  conversations = 0;
  calls = 0;
  violations = 0;
  violatingConversations = 0;
  /** What was replayed from decision logs, if any was read. */
  log: { decisions: number; refusals: number; changes: number; redacted: boolean } | undefined;
  readonly errors: AuditError[] = [];
  readonly resultErrors: CountedResultError[] = [];
  readonly notChecked: Map<string, Unchecked> = new Map();
  readonly split: Split | undefined;
  readonly #byRule: Map<string, RuleCount>;
  /** The rules about tools that nothing has called so far. */
  readonly #idle: Map<string, ToolSet>;
  readonly #toolsSeen = new Set<string>();
  readonly #ruleCount: number;
  readonly #isEmpty: boolean;

  constructor({ parts, rules }: CompiledPolicy, by: string | undefined) {
    this.split = by === undefined ? undefined : new Split(by);
    const ids = parts.map(({ id }) => id).filter((id) => !REPORTED_AS_OTHERS.has(id));
    this.#ruleCount = rules.length;
    this.#isEmpty = parts.length === 0;
    this.#byRule = new Map(ids.map((id) => [id, noCounts()]));
    this.#idle = new Map(rules.flatMap(({ id, demands, tools }) => (demands.precedence ? [] : [[id, tools] as const])));
  }

  add({ calls, findings, recording, resultErrors, file, index }: AuditedConversation): void {
    this.conversations++;
    this.calls += calls.size;
    if (this.#idle.size > 0) for (const { tool } of calls.keys()) this.#noteTool(tool);
    if (recording.log) {
      this.log ??= { decisions: 0, refusals: 0, changes: 0, redacted: false };
      this.log.redacted ||= recording.log.redacted;
      for (const event of recording.events) if (event.type === "step") this.log.decisions += event.calls.length || 1;
    }
    for (const error of resultErrors) {
      const known = this.resultErrors.find(({ tool, message }) => tool === error.tool && message === error.message);
      if (known) known.count++;
      else if (this.resultErrors.length < MAX_RESULT_ERRORS)
        this.resultErrors.push({ file, conversation: index, ...error, count: 1 });
    }
    const violated = new Set<string>();
    for (const { broken, happened, change } of findings) {
      if (happened) this.violations += broken.length;
      else if (this.log && broken.length > 0) this.log.refusals++;
      if (this.log && change) this.log.changes++;
      for (const { rule, error } of broken) {
        const counts = this.#countOf(rule);
        counts[happened ? "violations" : "refusals"]++;
        if (happened && error !== undefined) counts.errors++;
        if (happened) violated.add(rule);
      }
    }
    for (const rule of violated) this.#countOf(rule).conversations++;
    if (violated.size > 0) this.violatingConversations++;
    this.split?.add(recording.labels, violated);
  }

  /** Notes that one more conversation could not show a part of the policy. */
  skip(id: string, reason: string): void {
    const unchecked = this.notChecked.get(id);
    if (unchecked) unchecked.conversations++;
    else this.notChecked.set(id, { reason, conversations: 1 });
  }

  /** A count of 0 for such a rule says nothing, and may come from a misspelt name. */
  isIdle(id: string): boolean {
    return this.#idle.has(id);
  }

  /** Why finding no violation proves nothing, if that is so. */
  get inconclusive(): string | undefined {
    if (this.violations > 0) return undefined;
    if (this.calls === 0) return "No tool call was found. Check that the recordings include the agent's calls.";
    if (this.#isEmpty) return "The policy has no rule.";
    if (this.#ruleCount === 0 || this.#idle.size < this.#ruleCount) return undefined;
    const tools = [...this.#toolsSeen].slice(0, MAX_TOOLS_NAMED).map((tool) => tool.slice(0, 80));
    const more = this.#toolsSeen.size > tools.length ? " and others" : "";
    return `No rule's tool was ever called. The recordings call ${tools.join(", ")}${more}.`;
  }

  /** The rules that were checked anywhere, the most broken first. */
  byRule(): [string, RuleCount][] {
    return [...this.#byRule]
      .filter(([id]) => this.notChecked.get(id)?.conversations !== this.conversations)
      .sort(([, a], [, b]) => b.violations - a.violations || b.refusals - a.refusals);
  }

  #noteTool(tool: string): void {
    if (this.#toolsSeen.has(tool)) return;
    if (this.#toolsSeen.size < MAX_TOOLS_REMEMBERED) this.#toolsSeen.add(tool);
    for (const [id, tools] of this.#idle) if (tools.has(tool)) this.#idle.delete(id);
  }

  #countOf(rule: string): RuleCount {
    const count = this.#byRule.get(rule) ?? noCounts();
    this.#byRule.set(rule, count);
    return count;
  }
}

function noCounts(): RuleCount {
  return { violations: 0, conversations: 0, errors: 0, refusals: 0 };
}
