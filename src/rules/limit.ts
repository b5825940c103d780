import { z } from "zod";
import { durationInWords } from "../expressions/duration.ts";
import { Expression, Fault, NEEDS_ARGS } from "../expressions/expression.ts";
import { type Key, KeyReader, NO_KEY } from "../expressions/keys.ts";
import { isGlob } from "../expressions/tool-set.ts";
import type { Call, MemoryView, Objection, PlannedCall } from "./call.ts";
import type { Demands, Quota } from "./demands.ts";
import { table } from "./memory.ts";
import { Rule, type RuleBuilder, type RuleHead } from "./rule.ts";
import { argumentNames, duration, expression, JUDGED_VARIABLES, text } from "./schemas.ts";
import { type Share, Tally } from "./tally.ts";
import type { Prohibition } from "./watchers.ts";
import { anyOf, counted, forKeys, listed, missingKey, uncheckable } from "./words.ts";

const max = z.number().min(0);
const options = z.strictObject({
  max: z
    .union([max, expression(JUDGED_VARIABLES, "number", true)])
    .describe("The most that the total may reach: a number, or an expression about the call."),
  scope: z
    .enum(["conversation", "turn", "shared"])
    .optional()
    .describe("`shared` counts across conversations, in the store."),
  per: z
    .union([argumentNames, z.strictObject({ value: expression(JUDGED_VARIABLES, "key") })])
    .optional()
    .describe("Keeps one total for each key."),
  sum: expression(JUDGED_VARIABLES, "number").optional().describe("What a call adds to the total, in place of 1."),
  within: duration.optional().describe("A share expires this long after admission."),
  count: z
    .enum(["attempts", "successes"])
    .default("attempts")
    .describe("`successes` hands the share back when the call fails."),
  counter: text
    .regex(/^[A-Za-z][\w-]*$/, "A counter is named like a rule: a letter, then letters, digits, - or _.")
    .optional()
    .describe(
      "The name that its totals are kept under. Default: the rule's id. After renaming a rule, give its old id.",
    ),
});
const schema = z
  .union([max.transform((max) => options.parse({ max })), options])
  .describe("A count, a budget or a rate.");

interface LimitSpec extends Omit<Quota, "max"> {
  readonly max: number | Expression;
  readonly count: "attempts" | "successes";
}

export class LimitRule extends Rule {
  static readonly schema = schema;
  readonly kind = "limit";
  override readonly demands: Demands;
  private readonly spec: LimitSpec;
  private readonly tally: Tally;

  constructor(head: RuleHead, written: z.output<typeof schema>, builder: RuleBuilder) {
    super(head);
    const { max, sum, within, count, scope = "conversation", counter = this.id } = written;
    const per = new KeyReader(Array.isArray(written.per) ? written.per : written.per?.value, false);
    this.spec = { max, scope, per, sum, within, count, counter };
    this.demands = {
      inputs: [max, per.expression, sum].filter((part) => part instanceof Expression),
      quota: { ...this.spec, max: typeof max === "number" ? max : undefined },
    };
    this.isShared = scope === "shared";
    if (within !== undefined && !written.scope) {
      builder.report(
        ["within"],
        "With `within`, write the scope out: `scope: shared` counts across conversations, and `scope: conversation` starts anew with each.",
      );
    }
    if (scope === "shared" && builder.policyName === undefined) {
      builder.report(["scope"], "A shared limit is stored under the policy's name. Add a top-level `name`.");
    }
    const id = `limit.${counter}`;
    const owner = builder.share(id, () => this.id);
    if (owner !== this.id) {
      builder.report(
        written.counter ? ["counter"] : [],
        `"${owner}" keeps its totals under "${counter}" already. To share a limit, list both rules' tools in one rule.`,
      );
    }
    this.tally = new Tally(
      scope === "shared"
        ? table(JSON.stringify([builder.policyName, counter]), "shared")
        : table(id, "prohibits", scope),
      within,
    );
    const spending: Prohibition<Share> = {
      id,
      tools: this.tools,
      coveredBy: this,
      isQuota: true,
      admit: (call, { memory }) => {
        const [keys, amount] = [per.read(call), this.amountOf(call)];
        if (keys instanceof Fault || amount instanceof Fault) return undefined;
        return this.tally.add(memory, (keys[0] as Key).text, amount, call.now.getTime());
      },
      settle: (share, { outcome }, { memory }) => {
        if (outcome === "withdrawn" || (outcome === "failed" && count === "successes"))
          this.tally.handBack(memory, share);
      },
    };
    this.prohibitions.push(spending);
    this.outlivesTurn = scope === "conversation";
    if (scope === "turn") this.needs.push("turns");
    if (within !== undefined) this.needs.push("clock");
    this.mentions.push(
      { path: ["per"], argumentNames: per.names, expression: per.expression, of: this.tools },
      { path: ["max"], expression: typeof max === "number" ? undefined : max, of: this.tools, isCounted: true },
      { path: ["sum"], expression: sum, of: this.tools },
    );
  }

  override get label(): string {
    return `limit ${this.demands.quota?.max ?? "by expression"}`;
  }

  sentence(): string {
    const each = this.spec.per.argumentNames ? ` for each ${listed(this.spec.per.argumentNames, "and")}` : "";
    const patterns = this.tools.toolPatterns;
    const together = patterns.length > 1 || patterns.some(isGlob) ? ", counted together" : "";
    const { max } = this.spec;
    const size = max instanceof Expression ? max.shown && `(${max.shown})` : max;
    if (size === undefined) return "";
    return `The limit for ${anyOf(this.tools)} is ${this.terms(size)}${each}${together}.`;
  }

  override judge(call: Call, view: MemoryView): Objection | undefined {
    const { max, per, sum } = this.spec;
    const keys = per.read(call);
    if (keys instanceof Fault) return missingKey(per, keys);
    const amount = this.amountOf(call);
    if (amount instanceof Fault) return uncheckable(amount, sum?.mayRead("args") ?? false);
    const most = max instanceof Expression ? asAmount(max.evaluate(call), "max") : max;
    if (most instanceof Fault) return uncheckable(most, (max as Expression).mayRead("args"));
    return this.overrun(keys[0] as Key, amount, most, call, view);
  }

  override blocks(planned: PlannedCall, view: MemoryView): Objection | undefined {
    const { max, per, sum } = this.spec;
    const value = per.expression?.evaluateWithoutArgs(planned);
    const summed = sum ? sum.evaluateWithoutArgs(planned) : 1;
    const allowed = max instanceof Expression ? max.evaluateWithoutArgs(planned) : max;
    if (per.names || [value, summed, allowed].includes(NEEDS_ARGS)) return undefined;
    const [keys, amount] = [per.expression ? per.keysOf(value) : [NO_KEY], asAmount(summed)];
    const most = asAmount(allowed, "max");
    if (keys instanceof Fault || amount instanceof Fault || most instanceof Fault) return undefined;
    return this.overrun(keys[0] as Key, amount, most, planned, view);
  }

  private amountOf(call: Call): number | Fault {
    return this.spec.sum ? asAmount(this.spec.sum.evaluate(call)) : 1;
  }

  private overrun(
    key: Key,
    amount: number,
    max: number,
    { now }: PlannedCall,
    { memory }: MemoryView,
  ): Objection | undefined {
    const { per, sum, within, count } = this.spec;
    if (this.tally.fits(memory, key.text, amount, max, now.getTime())) return undefined;
    const formula = this.spec.max instanceof Expression ? this.spec.max : undefined;
    const limit = `${formula?.isSecret ? "" : ` of ${this.terms(max)}`}${forKeys(per, [key])}`;
    const reason = sum ? `It would pass the limit${limit}.` : `The limit${limit} is used up.`;
    if (sum?.mayRead("args") && amount > 0) return { reason, remedy: "change-arguments" };
    // A call that is still out may fail, and hand its share back.
    const isCertain = count === "attempts" && [sum, per.expression, formula].every((part) => part?.isFixed ?? true);
    if (within !== undefined && amount <= max) return { reason, remedy: "wait" };
    return { reason, remedy: isCertain ? "none" : "tell-user" };
  }

  private terms(max: number | string): string {
    const { sum, scope, within, count } = this.spec;
    const summed = sum?.shown?.replace(/^args\.(\w+)$/, "$1");
    const size = sum
      ? `${max} in total${summed ? ` (${summed})` : ""}`
      : counted(max, count === "successes" ? "successful call" : "call");
    if (within !== undefined) return `${size} in ${durationInWords(within)}`;
    return `${size}${{ turn: " in a turn", conversation: " in this conversation", shared: "" }[scope]}`;
  }
}

function asAmount(value: unknown, key = "sum"): number | Fault {
  if (value instanceof Fault) return value;
  const amount = typeof value === "bigint" ? Number(value) : value;
  return typeof amount === "number" && Number.isFinite(amount) && amount >= 0
    ? amount
    : new Fault(`\`${key}\` must be a finite number, and not negative`);
}
