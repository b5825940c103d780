import { z } from "zod";
import { type Expression, Fault } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call, EndedCall, Objection, Prospect, Scene } from "./call.ts";
import { type Marked, Marks } from "./marks.ts";
import { type Scope, type Table, table } from "./memory.ts";
import { type Prohibition, Rule, type RuleHead, type Workshop } from "./rule.ts";
import { marked, Same } from "./same.ts";
import { expression, PRIOR_VARIABLES, same, scope, toolOrOptions, toolPatterns } from "./schemas.ts";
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

interface NotAfterSpec {
  readonly tool: ToolSet;
  readonly same: Same;
  readonly where: Expression | undefined;
  readonly scope: Scope;
  readonly until: ToolSet | undefined;
}

export class NotAfterRule extends Rule {
  static readonly schema = schema;
  readonly kind = "notAfter";
  readonly spec: NotAfterSpec;
  private readonly bans: Marks;
  /** For each key, the step that lifted the bans before it. */
  private readonly lifts: Table<number>;

  constructor(head: RuleHead, written: z.output<typeof schema>, workshop: Workshop) {
    super(head);
    const { where, scope } = written;
    const tool = workshop.toolSet(written.tool);
    const until = written.until && workshop.toolSet(written.until);
    const same = new Same(written.same);
    this.spec = { tool, same, where, scope, until };
    this.bans = new Marks(`bans.${this.id}`, scope);
    this.lifts = table(`lifts.${this.id}`, "permits", scope);
    const banning: Prohibition<Marked> = {
      id: `bans.${this.id}`,
      tools: tool,
      admit: (call, scene) => {
        const keys = marked(same.priorKeys(call, undefined));
        this.bans.add(keys, call, scene);
        return keys;
      },
      settle: (keys, ended, scene) => this.settle(keys, ended, scene),
    };
    this.prohibitions.push(banning);
    if (until) this.permissions.push({ tools: until, grant: ({ call }, scene) => this.lift(call, scene) });
    this.companions = until;
    this.outlivesTurn = scope === "conversation";
    if (scope === "turn") this.needs.push("turns");
    this.mentions.push(
      { path: ["tool"], tools: tool },
      { path: ["until"], tools: until },
      { path: ["where"], expression: where, priorOf: tool },
      ...same.mentions(this.tools, tool),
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
    return `Do not call ${anyOf(this.tools)} after ${anyOf(tool)}${forSame(same.own)}${scope === "turn" ? " in the same turn" : ""}${condition}${end}.`;
  }

  override judge(call: Call, scene: Scene): Objection | undefined {
    const { own } = this.spec.same;
    const keys = own.read(call);
    if (keys instanceof Fault) return missingKey(own, keys);
    const banned = keys.filter((key) => this.isBanned(key.text, scene));
    return banned.length > 0 ? this.objection(forKeys(own, banned)) : undefined;
  }

  override blocks(_prospect: Prospect, scene: Scene): Objection | undefined {
    return !this.spec.same.own.isKeyed && this.isBanned("", scene) ? this.objection("") : undefined;
  }

  private objection(keys: string): Objection {
    const { tool, until } = this.spec;
    const reason = `It is not allowed${keys} after ${anyOf(tool)}`;
    return until
      ? { reason: `${reason}, until ${anyOf(until)} has succeeded.` }
      : { reason: `${reason}.`, remedy: "none" };
  }

  private isBanned(key: string, scene: Scene): boolean {
    const lifted = scene.memory.get(this.lifts, key) ?? 0;
    return this.bans.since(key, lifted, scene) || this.bans.everyKeySince(lifted, scene);
  }

  private settle(guessed: Marked, { call, outcome, prior }: EndedCall, scene: Scene): void {
    const { same, where } = this.spec;
    if (outcome !== "succeeded" || !prior) {
      this.bans.settle(guessed, call, outcome, scene);
      return;
    }
    this.bans.remove(guessed, call, scene);
    if (where?.test({ prior: prior.seenBy(where), context: call.context }) === false) return;
    this.bans.confirm(marked(same.priorKeys(call, prior)), call, scene);
  }

  private lift(call: Call, scene: Scene): void {
    for (const key of marked(this.spec.same.own.read(call)) ?? []) {
      const later = call.step > (scene.memory.get(this.lifts, key) ?? 0);
      if (later && this.isBanned(key, scene)) scene.memory.set(this.lifts, key, call.step);
    }
  }
}
