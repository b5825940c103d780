import { z } from "zod";
import type { Call, MemoryView, Objection } from "./call.ts";
import type { Demands } from "./demands.ts";
import { Rule, type RuleBuilder, type RuleHead } from "./rule.ts";
import { anyOf } from "./words.ts";

export class ThinkRule extends Rule {
  static readonly schema = z.literal(true).describe("The call needs a fresh thought.");
  readonly kind = "think";
  override readonly demands: Demands;
  private readonly thinkTool: string;

  constructor(head: RuleHead, _written: true, builder: RuleBuilder) {
    super(head);
    this.thinkTool = builder.thinkTool ?? "think";
    this.demands = { thought: this.thinkTool };
    this.needs.push("thoughts");
    if (this.tools.has(this.thinkTool)) {
      builder.report(
        [],
        `A thought can't need a thought before it. Remove "${this.thinkTool}" from this rule's tools.`,
      );
    }
  }

  sentence(): string {
    return `Each time, right before ${anyOf(this.tools)}, call ${this.thinkTool} on its own and wait for its result.`;
  }

  override judge(_call: Call, { fresh }: MemoryView): Objection | undefined {
    if (fresh) return undefined;
    return {
      reason: "It needs a fresh thought, with no other tool call since.",
      fix: [{ tool: this.thinkTool }],
      isLast: true,
    };
  }
}
