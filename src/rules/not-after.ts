import { z } from "zod";
import { Fault } from "../expressions/expression.ts";
import { type Key, NO_KEY } from "../expressions/keys.ts";
import type { Call, EndedCall, MemoryView, Objection, PlannedCall } from "./call.ts";
import type { Ban, Demands } from "./demands.ts";
import { isDiscarded } from "./discarded.ts";
import { doubtAbout } from "./doubted.ts";
import { type Marked, Marks } from "./marks.ts";
import { type Table, table } from "./memory.ts";
import { Rule, type RuleBuilder, type RuleHead } from "./rule.ts";
import { marked, Same } from "./same.ts";
import { expression, PRIOR_VARIABLES, same, scope, toolOrOptions, toolPatterns } from "./schemas.ts";
import { variablesFor } from "./variables.ts";
import type { Prohibition } from "./watchers.ts";
import { anyOf, forKeys, forSame, missingKey } from "./words.ts";

const schema = toolOrOptions(
  "notAfter",
  z.strictObject({
    tool: toolPatterns.describe("A call of this tool bans the rule's tools, unless it fails."),
    same: same.optional().describe("The arguments that say which entity both calls are about."),
    where: expression(PRIOR_VARIABLES, "boolean")
      .optional()
      .describe("Tested when that call succeeds: false takes its ban back."),
    scope: scope.default("conversation"),
    until: toolPatterns.optional().describe("A success of these tools in a later step lifts the ban."),
  }),
).describe("A ban: not once this tool has been called.");

export class NotAfterRule extends Rule {
  static readonly schema = schema;
  readonly kind = "notAfter";
  override readonly demands: Demands;
  private readonly spec: Ban;
  private readonly bans: Marks;
  /** For each key, the step that lifted the bans before it. */
  private readonly lifts: Table<number>;
  /** Why a ban last fell on every key. */
  private readonly lastError: Table<string>;

  constructor(head: RuleHead, written: z.output<typeof schema>, builder: RuleBuilder) {
    super(head);
    const { where, scope } = written;
    const tool = builder.toolSet(written.tool);
    const until = written.until && builder.toolSet(written.until);
    const same = new Same(written.same);
    this.spec = { tool, same, where, scope, until };
    this.demands = { ban: this.spec };
    this.bans = new Marks(`bans.${this.id}`, scope);
    this.lifts = table(`lifts.${this.id}`, "permits", scope);
    this.lastError = table(`ban-error.${this.id}`, "permits", scope);
    const banning: Prohibition<Marked> = {
      id: `bans.${this.id}`,
      tools: tool,
      admit: (call, view) => {
        const keys = marked(same.priorKeys(call, undefined));
        this.bans.add(keys, call, view);
        return keys;
      },
      settle: (keys, ended, view) => this.settle(keys, ended, view),
      faultOf: (ended) => this.faultOf(ended),
    };
    this.prohibitions.push(banning);
    if (until) this.permissions.push({ tools: until, grant: ({ call }, view) => this.lift(call, view) });
    if (until) this.companions.push(until);
    this.outlivesTurn = scope === "conversation";
    if (scope === "turn") this.needs.push("turns");
    this.mentions.push(
      { path: ["tool"], tools: tool },
      { path: ["until"], tools: until },
      { path: ["where"], expression: where, priorOf: tool, isLate: true },
      // This call's key is also that of the call which lifts the ban.
      ...same.mentions(this.tools, tool, true),
    );
  }

  sentence(): string {
    const { tool, same, where, scope, until } = this.spec;
    const condition = where
      ? where.shown
        ? ` if its result (prior) shows ${where.shown}`
        : " with certain results"
      : "";
    const end = until ? `, until ${anyOf(until)} has succeeded` : "";
    return `Do not call ${anyOf(this.tools)} after ${anyOf(tool)}${forSame(same.own, same.prior)}${scope === "turn" ? " in the same turn" : ""}${condition}${end}.`;
  }

  override judge(call: Call, view: MemoryView): Objection | undefined {
    const { own } = this.spec.same;
    const keys = own.read(call);
    if (keys instanceof Fault) return missingKey(own, keys);
    const banned = keys.filter((key) => this.isBanned(key.text, view));
    return banned.length > 0 ? this.objection(banned, view) : undefined;
  }

  override blocks(_planned: PlannedCall, view: MemoryView): Objection | undefined {
    return !this.spec.same.own.isKeyed && this.isBanned("", view) ? this.objection([NO_KEY], view) : undefined;
  }

  private objection(keys: readonly Key[], view: MemoryView): Objection {
    const { tool, same, until } = this.spec;
    const error = view.memory.get(this.lastError, "");
    const reason = `It is not allowed${forKeys(same.own, keys)} after ${anyOf(tool)}`;
    const cause = error !== undefined && { error };
    if (until) return { reason: `${reason}, until ${anyOf(until)} has succeeded.${doubtAbout(until, view)}`, ...cause };
    // A call that is still out may fail, and take its ban back.
    const isCertain = keys.some(({ text }) => this.bans.isConfirmedSince(text, 0, view));
    return { reason: `${reason}.`, remedy: isCertain ? "none" : "tell-user", ...cause };
  }

  private isBanned(key: string, view: MemoryView): boolean {
    const step = view.memory.get(this.lifts, key);
    const lifted = step === undefined || isDiscarded(view.memory, step) ? 0 : step;
    return this.bans.since(key, lifted, view) || this.bans.everyKeySince(lifted, view);
  }

  private settle(guessed: Marked, { call, outcome, prior }: EndedCall, view: MemoryView): void {
    const { same, where } = this.spec;
    if (outcome !== "succeeded" || !prior) {
      this.bans.settle(guessed, call, outcome, view);
      return;
    }
    this.bans.remove(guessed, call, view);
    if (where?.test(variablesFor(where, call, { prior })) === false) return;
    const keys = same.priorKeys(call, prior);
    if (keys instanceof Fault) view.memory.set(this.lastError, "", keys.message);
    this.bans.confirm(marked(keys), call, view);
  }

  private faultOf({ call, outcome, prior }: EndedCall): string | undefined {
    const keys = outcome === "succeeded" ? this.spec.same.priorKeys(call, prior) : undefined;
    return keys instanceof Fault ? keys.message : undefined;
  }

  private lift(call: Call, view: MemoryView): void {
    for (const key of marked(this.spec.same.own.read(call)) ?? []) {
      const later = call.step > (view.memory.get(this.lifts, key) ?? 0);
      if (later && this.isBanned(key, view)) view.memory.set(this.lifts, key, call.step);
    }
  }
}
