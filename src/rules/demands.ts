import type { Expression } from "../expressions/expression.ts";
import type { KeyReader } from "../expressions/keys.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { MemoryView, Objection } from "./call.ts";
import type { Memory, Scope } from "./memory.ts";
import type { Same } from "./same.ts";

/** One of `tool` must have succeeded in an earlier step. */
export interface Prerequisite {
  readonly tool: ToolSet;
  readonly same: Same;
  readonly where: Expression | undefined;
  readonly scope: Scope;
  readonly until: ToolSet | undefined;
  readonly consume: boolean;
  readonly earlierTurn: boolean;
  readonly orFailed: boolean;
}

/** No call of `tool` may have come before. */
export interface Ban {
  readonly tool: ToolSet;
  readonly same: Same;
  readonly where: Expression | undefined;
  readonly scope: Scope;
  readonly until: ToolSet | undefined;
}

export interface Quota {
  /** Not set if it depends on the call. */
  readonly max: number | undefined;
  readonly scope: Scope | "shared";
  readonly per: KeyReader;
  readonly sum: Expression | undefined;
  readonly within: number | undefined;
  /** The name that its totals are kept under. */
  readonly counter: string;
}

/** One of `tool` must succeed afterwards, before the answer. */
export interface Debt {
  readonly tool: ToolSet;
}

/** The rule's tools come before every other call and the answer, so the engine judges those by it. */
export interface Precedence {
  readonly scope: Scope;
  /** Neither met nor lapsed for good. */
  isOpen(memory: Memory): boolean;
  countMiss(memory: Memory): void;
  objection(view: MemoryView): Objection;
}

/** What a rule demands of the calls that it covers, for whatever reasons about rules without running them. */
export interface Demands {
  readonly condition?: Expression;
  /** Expressions that must give a value. */
  readonly inputs?: readonly Expression[];
  readonly prerequisite?: Prerequisite;
  readonly ban?: Ban;
  readonly quota?: Quota;
  readonly debt?: Debt;
  readonly precedence?: Precedence;
  /** The think tool, of which a call must be fresh. */
  readonly thought?: string;
  /** A person is asked. */
  readonly approval?: true;
}
