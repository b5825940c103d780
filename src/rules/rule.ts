import type { Path } from "../documents/problems.ts";
import type { Expression } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call, EndedCall, MemoryView, Objection, PlannedCall } from "./call.ts";
import type { Demands, Precedence } from "./demands.ts";
import type { PiiKind } from "./detect-pii.ts";
import type { Mention } from "./mention.ts";

/** What a host or a recording must offer for a part of the policy to be enforced. */
export type Need = "context" | "clock" | "turns" | "answers" | "approval" | "selector" | "annotations";

/** Counts calls against later ones from the moment they are admitted. */
export interface Prohibition<Receipt = unknown> {
  /** Receipts are stored under it. */
  readonly id: string;
  readonly tools: ToolSet;
  /** Set if it counts only the calls that this rule covers. */
  readonly coveredBy?: Rule;
  /** What it takes at admission is a share of a limit. */
  readonly isQuota?: true;
  /** Returns JSON for `settle`, or nothing if there is nothing to take back. */
  admit(call: Call, view: MemoryView): Receipt | undefined;
  /** May be called again after an unknown outcome, once that is known. */
  settle(receipt: Receipt, ended: EndedCall, view: MemoryView): void;
  /** What went wrong in an expression that read the call's output. */
  faultOf?(ended: EndedCall): string | undefined;
}

/** Learns from successes, once their step is over. */
export interface Permission {
  readonly tools: ToolSet;
  grant(ended: EndedCall, view: MemoryView): void;
  /** Whether this call is to be granted though it failed. */
  takesFailureOf?(call: Call): boolean;
  /** Sees every call of its tools, whatever the outcome, once the step's successes have been granted. */
  revise?(ended: EndedCall, view: MemoryView): void;
  /** What went wrong in an expression that read the call's output. */
  faultOf?(ended: EndedCall): string | undefined;
  /** Set if what it grants holds only while the policy has watched every call since. */
  readonly watchId?: string;
}

export interface RuleHead {
  readonly id: string;
  readonly tools: ToolSet;
  readonly when: Expression | undefined;
  readonly mode: "enforce" | "warn";
  readonly message: string | undefined;
}

/** What the policy lends a rule while it is built. */
export interface RuleBuilder {
  readonly policyName: string | undefined;
  readonly thinkTool: string | undefined;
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

  constructor({ id, tools, when, mode, message }: RuleHead) {
    this.id = id;
    this.tools = tools;
    this.when = when;
    this.mode = mode;
    this.message = message;
  }

  /** Its kind in a word or two, for a diagram. */
  get label(): string {
    return this.kind;
  }

  /** The rule for the prompt, in which these rules stand. Empty if there is nothing that the model may be told. */
  abstract sentence(rules: readonly Rule[]): string;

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

  /** Sees every call of a step that is over. */
  afterStep?(ended: readonly EndedCall[], view: MemoryView): void;
}

export type RuleWithPrecedence = Rule & { readonly demands: { readonly precedence: Precedence } };

export function hasPrecedence(rule: Rule): rule is RuleWithPrecedence {
  return rule.demands.precedence !== undefined;
}
