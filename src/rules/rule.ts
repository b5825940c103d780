import type { Path } from "../documents/problems.ts";
import type { Expression } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call, EndedCall, MemoryView, Objection, PlannedCall } from "./call.ts";

/** What a host or a recording must offer for a part of the policy to be enforced. */
export type Need = "context" | "clock" | "turns" | "answers" | "approval" | "selector";

/** Counts calls against later ones from the moment they are admitted. */
export interface Prohibition<Receipt = unknown> {
  /** Receipts are stored under it. */
  readonly id: string;
  readonly tools: ToolSet;
  /** Set if it counts only the calls that this rule covers. */
  readonly coveredBy?: Rule;
  /** Returns JSON for `settle`, or nothing if there is nothing to take back. */
  admit(call: Call, view: MemoryView): Receipt | undefined;
  /** May be called again after an unknown outcome, once that is known. */
  settle(receipt: Receipt, ended: EndedCall, view: MemoryView): void;
}

/** Learns from successes, once their step is over. */
export interface Permission {
  readonly tools: ToolSet;
  grant(ended: EndedCall, view: MemoryView): void;
}

/** A place where a policy names tools or their arguments. */
export interface Mention {
  readonly path: Path;
  /** Tools named at this place. */
  readonly tools?: ToolSet | undefined;
  readonly expression?: Expression | undefined;
  readonly argumentNames?: readonly string[] | undefined;
  /** Whose arguments `args` and the names stand for. */
  readonly of?: ToolSet;
  /** Whose arguments `prior.args` stands for. */
  readonly priorOf?: ToolSet;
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
  abstract readonly kind: string;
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
  /** Tools that must be on offer for this rule's tools to be of use. */
  companions: ToolSet | undefined;

  constructor({ id, tools, when, mode, message }: RuleHead) {
    this.id = id;
    this.tools = tools;
    this.when = when;
    this.mode = mode;
    this.message = message;
  }

  /** The rule for the prompt. */
  abstract sentence(): string;

  /** Judges a call that it covers. */
  judge(_call: Call, _scene: MemoryView): Objection | undefined {
    return undefined;
  }

  /** Objects if it would refuse the tool whatever the arguments. */
  blocks(_planned: PlannedCall, _scene: MemoryView): Objection | undefined {
    return undefined;
  }

  /** Objects to an answer. With `payer`, what that call would settle is left out. */
  owed?(view: MemoryView, payer?: Call): Objection | undefined;

  /** Sees every call of a step that is over. */
  afterStep?(ended: readonly EndedCall[], view: MemoryView): void;
}
