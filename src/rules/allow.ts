import { type Expression, Fault, NEEDS_ARGS } from "../expressions/expression.ts";
import { findUnmet } from "../expressions/unmet.ts";
import type { Call, Objection, PlannedCall } from "./call.ts";
import type { Demands } from "./demands.ts";
import { Rule, type RuleHead } from "./rule.ts";
import { expression, JUDGED_VARIABLES } from "./schemas.ts";
import { anyOf, uncheckable } from "./words.ts";

export class AllowRule extends Rule {
  static readonly schema = expression(JUDGED_VARIABLES, "boolean").describe(
    "A condition that must be true of the call.",
  );
  readonly kind = "allow";
  override readonly demands: Demands;
  override readsHistory = false;
  private readonly spec: Expression;

  constructor(head: RuleHead, condition: Expression) {
    super(head);
    this.spec = condition;
    this.demands = { condition };
    this.mentions.push({ path: [], expression: condition, of: this.tools });
  }

  sentence(): string {
    const { shown } = this.spec;
    if (shown === "false") return `Do not call ${anyOf(this.tools)}.`;
    if (shown && shown !== "true" && !this.promptMessage) return `Call ${anyOf(this.tools)} only if ${shown}.`;
    return "";
  }

  override judge(call: Call): Objection | undefined {
    const holds = this.spec.test(call);
    if (holds === true) return undefined;
    const unmet = holds === false ? findUnmet(this.spec, call) : undefined;
    const readsArgs = unmet?.needsArgs !== false && this.spec.testWithoutArgs(call) === NEEDS_ARGS;
    return { ...this.objection(holds, readsArgs, this.quoted(unmet)), ...(unmet && { unmet: unmet.whole }) };
  }

  override blocks(planned: PlannedCall): Objection | undefined {
    const holds = this.spec.testWithoutArgs(planned);
    return holds === true || holds === NEEDS_ARGS ? undefined : this.objection(holds, false);
  }

  private objection(holds: false | Fault, readsArgs: boolean, quoted?: string): Objection {
    if (holds instanceof Fault) return uncheckable(holds, readsArgs);
    const reason = quoted && `It is allowed only if ${quoted}.`;
    if (readsArgs) return { reason: reason ?? "It is not permitted with these arguments.", remedy: "change-arguments" };
    // The application may change `context`, even when a tool is called.
    return { reason: reason ?? "It is not permitted here.", remedy: this.spec.isFixed ? "none" : "tell-user" };
  }
}
