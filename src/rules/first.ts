import type { MemoryView, Objection } from "./call.ts";
import type { Demands, Precedence } from "./demands.ts";
import { isDiscarded } from "./discarded.ts";
import { doubtAbout } from "./doubted.ts";
import { fixesFor } from "./fixes.ts";
import { type Memory, type Scope, type Table, table } from "./memory.ts";
import { Rule, type RuleHead } from "./rule.ts";
import { expression, scope } from "./schemas.ts";
import { anyOf } from "./words.ts";

const MAX_MISSES = 2;

/** Only what one `first` rule remembers. It bears on every other call, so the engine judges it. */
export class FirstRule extends Rule implements Precedence {
  static readonly schema = scope.describe(
    "Until one of these tools has succeeded, other calls and the answer are refused.",
  );
  /** No call is at hand when it is tested. */
  static readonly when = expression(["context"], "boolean").optional();
  readonly kind = "first";
  override readonly demands: Demands = { precedence: this };
  readonly scope: Scope;
  private readonly progress: Table<"done" | number>;

  constructor(head: RuleHead, scope: Scope) {
    super(head);
    this.scope = scope;
    this.progress = table(`first.${this.id}`, "permits", scope);
    this.permissions.push({
      tools: this.tools,
      grant: (_, { memory }) => {
        if (this.read(memory) !== "done") this.write(memory, "done");
      },
    });
    this.needs.push("answers");
    if (scope === "turn") this.needs.push("turns");
  }

  sentence(rules: readonly Rule[]): string {
    const hasPrerequisites = rules.some(
      ({ prerequisites, tools }) =>
        prerequisites.length > 0 &&
        (this.tools.patterns.some((tool) => tools.has(tool)) || tools.patterns.some((tool) => this.tools.has(tool))),
    );
    const start = this.scope === "turn" ? "After each user message" : "At the start of the conversation";
    const others = hasPrerequisites ? "any tool but those it needs," : "any other tool";
    return `${start}, call ${anyOf(this.tools)} first, before ${others} and before you answer.`;
  }

  /** Neither met nor lapsed for good. */
  isOpen(memory: Memory): boolean {
    const progress = this.read(memory);
    return progress !== "done" && progress < MAX_MISSES;
  }

  countMiss(memory: Memory): void {
    const progress = this.read(memory);
    if (progress !== "done") this.write(memory, progress + 1);
  }

  objection(view: MemoryView): Objection {
    return {
      reason: `${anyOf(this.tools)} must be called first.${doubtAbout(this.tools, view)}`,
      fix: fixesFor(this.tools, undefined, [], view),
    };
  }

  private read(memory: Memory): "done" | number {
    const step = this.scope === "conversation" ? memory.get(this.progress, "", "step") : undefined;
    return typeof step === "number" && isDiscarded(memory, step) ? 0 : (memory.get(this.progress, "") ?? 0);
  }

  private write(memory: Memory, progress: "done" | number): void {
    memory.set(this.progress, "", progress);
    if (this.scope === "conversation") memory.set(this.progress, "", memory.clock, "step");
  }
}
