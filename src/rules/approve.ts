import { z } from "zod";
import { type Call, identity, type MemoryView, type Objection } from "./call.ts";
import type { Demands } from "./demands.ts";
import { table } from "./memory.ts";
import { Rule, type RuleHead } from "./rule.ts";
import { anyOf } from "./words.ts";

const rejections = table<true>("rejected", "prohibits", "turn");
const ASK: Objection = { reason: "It needs a person's approval.", asks: true };
/** Set once anything is rejected, so that other turns need not hash their calls. */
const ANY = "any";
export const REJECTED: Objection = { reason: "A person rejected this call.", remedy: "none" };

export class ApproveRule extends Rule {
  static readonly schema = z.literal(true).describe("Ask a person before the call runs.");
  readonly kind = "approve";
  override readonly demands: Demands = { approval: true };
  override readsHistory = false;

  constructor(head: RuleHead) {
    super(head);
    this.needs.push("approval");
  }

  sentence(): string {
    return `A person is asked to approve ${anyOf(this.tools)} when you call it. If they reject it, do not try again.`;
  }

  override judge(call: Call, { memory }: MemoryView): Objection {
    return memory.get(rejections, identity(call)) ? REJECTED : ASK;
  }
}

/** The same call is refused without asking for the rest of the turn. */
export function rememberRejection(call: Call, { memory }: MemoryView): void {
  memory.set(rejections, identity(call), true);
  memory.set(rejections, ANY, true);
}

export function wasRejected(call: Call, { memory }: MemoryView): boolean {
  return memory.get(rejections, ANY) === true && memory.get(rejections, identity(call)) === true;
}
