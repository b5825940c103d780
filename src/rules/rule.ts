import type { Path } from "../documents/problems.ts";
import type { Expression } from "../expressions/expression.ts";
import type { Names } from "../expressions/names.ts";
import { isGlob, type ToolSet } from "../expressions/tool-set.ts";
import type { Unmet } from "../expressions/unmet.ts";
import type { Call, EndedCall, MemoryView, Objection, PlannedCall } from "./call.ts";
import type { Demands, Precedence } from "./demands.ts";
import type { PiiKind } from "./detect-pii.ts";
import type { Fact } from "./facts/fact.ts";
import type { Memory } from "./memory.ts";
import { type Mention, mayReadFact, readsFact } from "./mention.ts";
import type { Template } from "./message.ts";
import type { Need, Permission, Prohibition } from "./watchers.ts";

export interface RuleHead {
  readonly id: string;
  readonly tools: ToolSet;
  readonly when: Expression | undefined;
  readonly mode: "enforce" | "warn";
  /** Not set if it has values to fill in: then `template` is. */
  readonly message: string | undefined;
  readonly template: Template | undefined;
}

/** What the policy lends a rule while it is built. */
export interface RuleBuilder {
  readonly policyName: string | undefined;
  readonly thinkTool: string | undefined;
  readonly names: Names;
  readonly facts: ReadonlyMap<string, Fact>;
  toolSet(patterns: readonly string[]): ToolSet;
  /** One object for each id, so that rules which need the same record keep it once. */
  share<Shared>(id: string, create: () => Shared): Shared;
  /** Reports a mistake at a path below the rule's kind. */
  report(path: Path, message: string): void;
}

/** One rule. A kind overrides what it needs. */
export abstract class Rule implements RuleHead {
  /** The key that it is written with. Only to be printed: what a rule does, it declares below. */
  abstract readonly kind: string;
  readonly demands: Demands = {};
  readonly id: string;
  readonly tools: ToolSet;
  readonly when: Expression | undefined;
  readonly mode: "enforce" | "warn";
  readonly message: string | undefined;
  readonly template: Template | undefined;
  /** Those that its decisions may depend on. */
  readonly facts: Fact[] = [];
  readonly prohibitions: Prohibition[] = [];
  readonly permissions: Permission[] = [];
  /** Paths start below the rule's kind. */
  readonly mentions: Mention[] = [];
  readonly needs: Need[] = [];
  /** Forgetting earlier turns would weaken it. */
  outlivesTurn = false;
  /** Its decisions depend on earlier calls. */
  readsHistory = true;
  /** It reads arguments or outputs other than by the expressions and names in its mentions. */
  readsContent = false;
  /** The personal data that it keeps out of arguments, and so out of the decision log. */
  conceals: readonly PiiKind[] = [];
  /** It counts across conversations, in the store. */
  isShared = false;
  /** Tools that must succeed before this rule's tools can run. */
  readonly prerequisites: ToolSet[] = [];
  /** Tools that must be on offer for this rule's tools to be of use, its prerequisites among them. */
  readonly companions: ToolSet[] = [];

  constructor({ id, tools, when, mode, message, template }: RuleHead) {
    this.id = id;
    this.tools = tools;
    this.when = when;
    this.mode = mode;
    this.message = message;
    this.template = template;
  }

  /** Its author has given the reason, so a refusal need not quote an expression. */
  get isExplained(): boolean {
    return this.message !== undefined || this.template !== undefined;
  }

  /** Forgetting that a call has started would weaken it: the call could run again, or what it voids would stand. */
  get needsStartedCalls(): boolean {
    const { quota, ban, approval, prerequisite: own } = this.demands;
    if (quota || ban || approval || own?.consume || own?.until) return true;
    // Where several tools give the evidence, some are usually writes.
    const hasWrites = ({ tool: { toolPatterns } }: { readonly tool: ToolSet }): boolean =>
      toolPatterns.length > 1 || toolPatterns.some(isGlob);
    return (
      (own?.where !== undefined && hasWrites(own)) ||
      this.facts.some(({ supply }) => supply && (supply.until || hasWrites(supply)))
    );
  }

  /** What the prompt gets of its message. It stands there for the rule's expression. */
  get promptMessage(): string | undefined {
    return this.message ?? this.template?.opening;
  }

  /** Takes on what the facts that it reads need. Call it once the rule is built. */
  dependOn(facts: ReadonlyMap<string, Fact>): void {
    const mentions = [{ expression: this.when }, ...this.mentions];
    for (const fact of facts.values()) {
      const reading = mentions.filter((mention) => mayReadFact(mention, fact.name));
      if (reading.length === 0) continue;
      fact.addReader?.(this, reading);
      this.facts.push(fact);
      this.needs.push(...fact.needs);
      this.readsHistory ||= !fact.definition.isSecret;
      if (!fact.lookups) continue;
      this.readsContent = true;
      this.companions.push(fact.lookups);
      // A function may never read it, and what is a prerequisite gets past a `first` rule.
      if (mentions.some((mention) => readsFact(mention, fact.name))) this.prerequisites.push(fact.lookups);
    }
  }

  /** Its kind in a word or two, for a diagram. */
  get label(): string {
    return this.kind;
  }

  /** The rule for the prompt, in which these rules stand. Empty if there is nothing that the model may be told. */
  abstract sentence(rules: readonly Rule[]): string;

  /** What a refusal quotes of a false condition. A message stands for the whole, but can't say which part failed. */
  protected quoted(unmet: Unmet | undefined): string | undefined {
    return this.isExplained && !unmet?.isPart ? undefined : unmet?.shown;
  }

  /** Judges a call that it covers. */
  judge(_call: Call, _view: MemoryView): Objection | undefined {
    return undefined;
  }

  /** Objects if it would refuse the tool whatever the arguments. */
  blocks(_planned: PlannedCall, _view: MemoryView): Objection | undefined {
    return undefined;
  }

  /** Objects to an answer. With `payer`, what that call would settle is left out. */
  owed?(view: MemoryView, payer?: Call): Objection | undefined;

  /** Takes in a message of the user's. Rules that keep the same share one function. */
  hear?(text: string, memory: Memory): void;

  /** Sees every call of a step that is over. */
  afterStep?(ended: readonly EndedCall[], view: MemoryView): void;
}

export type RuleWithPrecedence = Rule & { readonly demands: { readonly precedence: Precedence } };

export function hasPrecedence(rule: Rule): rule is RuleWithPrecedence {
  return rule.demands.precedence !== undefined;
}
