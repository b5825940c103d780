import type { Expression } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call, EndedCall, MemoryView } from "./call.ts";

/** What a host or a recording must offer for a part of the policy to be enforced. */
export type Need =
  | "context"
  | "clock"
  | "turns"
  | "answers"
  | "approval"
  | "selector"
  | "thoughts"
  | "messages"
  | "loaders"
  | "annotations";

/** Counts calls against later ones from the moment they are admitted. */
export interface Prohibition<Receipt = unknown> {
  /** Receipts are stored under it. */
  readonly id: string;
  readonly tools: ToolSet;
  /** Set if it counts only the calls that this rule covers. */
  readonly coveredBy?: { readonly when: Expression | undefined };
  /** What it takes at admission is a share of a limit. */
  readonly isQuota?: true;
  /** Later steps must count its call as out before that has begun, since it is not judged again then. */
  readonly isOutFromAdmission?: true;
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
