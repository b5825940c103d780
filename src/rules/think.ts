import { z } from "zod";
import type { Call, Objection, Scene } from "./call.ts";
import { Rule, type RuleHead, type Workshop } from "./rule.ts";
import { anyOf } from "./words.ts";

export class ThinkRule extends Rule {
  static readonly schema = z.literal(true).describe("The call needs a fresh thought.");
  readonly kind = "think";
  readonly spec = true;
  private readonly thinkTool: string;

  constructor(head: RuleHead, _written: true, workshop: Workshop) {
    super(head);
    this.thinkTool = workshop.thinkTool ?? "think";
    if (this.tools.has(this.thinkTool)) {
      workshop.report(
        [],
        `A thought can't need a thought before it. Remove "${this.thinkTool}" from this rule's tools.`,
      );
    }
  }

  sentence(): string {
    return `Each time, right before ${anyOf(this.tools)}, call ${this.thinkTool} on its own and wait for its result.`;
  }

  override judge(_call: Call, { fresh }: Scene): Objection | undefined {
    if (fresh) return undefined;
    return {
      reason: "It needs a fresh thought, with no other tool call since.",
      fix: [{ tool: this.thinkTool }],
      isLast: true,
    };
  }
}
