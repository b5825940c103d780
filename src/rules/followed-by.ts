import { z } from "zod";
import { type Expression, Fault } from "../expressions/expression.ts";
import { type Key, KeyReader } from "../expressions/keys.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call, EndedCall, MemoryView, Objection } from "./call.ts";
import type { Demands } from "./demands.ts";
import { doubtAbout } from "./doubted.ts";
import { fixesFor } from "./fixes.ts";
import { type Marked, Marks } from "./marks.ts";
import { type Table, table } from "./memory.ts";
import { Rule, type RuleBuilder, type RuleHead } from "./rule.ts";
import { marked } from "./same.ts";
import { argumentNames, expression, FINISHED_VARIABLES, toolOrOptions, toolPatterns } from "./schemas.ts";
import { variablesFor } from "./variables.ts";
import type { Prohibition } from "./watchers.ts";
import { anyOf, forKeys, forSame, missingKey } from "./words.ts";

const schema = toolOrOptions(
  "followedBy",
  z.strictObject({
    tool: toolPatterns.describe("The tool that must succeed in a later step of the turn."),
    same: argumentNames.optional().describe("The arguments that say which entity both calls are about."),
    where: expression(FINISHED_VARIABLES, "boolean").optional().describe("Must be true of that success."),
  }),
).describe("An obligation: this tool must succeed afterwards, before the answer.");

interface FollowedBySpec {
  readonly tool: ToolSet;
  readonly same: KeyReader;
  readonly where: Expression | undefined;
}

/** How far past the first open debt a refusal looks for more. */
const MAX_LISTED_SPAN = 100;

export class FollowedByRule extends Rule {
  static readonly schema = schema;
  readonly kind = "followedBy";
  override readonly demands: Demands;
  private readonly spec: FollowedBySpec;
  private readonly debts: Marks;
  /** The keys of debts in the order they arose, and how many there are. */
  private readonly debtKeys: Table<Key>;
  private readonly length: Table<number>;
  /** For each key, the step that paid the debts before it. */
  private readonly payments: Table<number>;
  /** Nothing in that list before this place is owed. */
  private readonly floor: Table<number>;

  constructor(head: RuleHead, written: z.output<typeof schema>, builder: RuleBuilder) {
    super(head);
    const tool = builder.toolSet(written.tool.map((name) => (name === "think" ? (builder.thinkTool ?? name) : name)));
    const same = new KeyReader(written.same, true);
    this.spec = { tool, same, where: written.where };
    this.demands = { debt: { tool } };
    this.debts = new Marks(`debts.${this.id}`, "turn");
    this.debtKeys = table(`ledger.${this.id}`, "prohibits", "turn");
    this.length = table(`ledger-length.${this.id}`, "prohibits", "turn");
    this.payments = table(`paid.${this.id}`, "permits", "turn");
    this.floor = table(`ledger-floor.${this.id}`, "permits", "turn");
    const owing: Prohibition<Marked> = {
      id: `debts.${this.id}`,
      tools: this.tools,
      coveredBy: this,
      admit: (call, view) => this.incur(call, view),
      settle: (keys, ended, view) => this.settle(keys, ended, view),
    };
    this.prohibitions.push(owing);
    this.permissions.push({ tools: tool, grant: (ended, view) => this.pay(ended, view) });
    this.companions.push(tool);
    this.needs.push("answers");
    if (builder.thinkTool !== undefined && tool.has(builder.thinkTool)) this.needs.push("thoughts");
    this.mentions.push(
      { path: ["tool"], tools: tool },
      { path: ["same"], argumentNames: same.names, of: this.tools },
      { path: ["same"], argumentNames: same.names, of: tool },
      { path: ["where"], expression: written.where, of: tool, isLate: true },
    );
  }

  sentence(): string {
    const { tool, same } = this.spec;
    return `After ${anyOf(this.tools)} has returned, call ${anyOf(tool)}${forSame(same)} before you answer${this.condition()}.`;
  }

  override judge(call: Call): Objection | undefined {
    const keys = this.spec.same.read(call);
    return keys instanceof Fault ? missingKey(this.spec.same, keys) : undefined;
  }

  override owed(view: MemoryView, payer?: Call): Objection | undefined {
    const { tool, same } = this.spec;
    const paying = (payer && tool.has(payer.tool) && tool.covers(payer) === true && marked(same.read(payer))) || [];
    const open = new Map<string, Key>();
    let end = view.memory.get(this.length, "") ?? 0;
    for (let place = view.memory.get(this.floor, "") ?? 0; place < end; place++) {
      const key = view.memory.get(this.debtKeys, String(place));
      if (!key || !this.isOwed(key.text, view, payer && paying.includes(key.text) ? payer.step : 0)) continue;
      open.set(key.text, key);
      end = Math.min(end, place + MAX_LISTED_SPAN);
    }
    if (open.size === 0) return undefined;
    const keys = [...open.values()];
    return {
      reason: `${anyOf(this.tools)} must be followed by ${anyOf(tool)}${forKeys(same, keys)}${this.condition()}.${doubtAbout(tool, view)}`,
      fix: fixesFor(tool, same.names, keys, view),
    };
  }

  private condition(): string {
    const shown = this.spec.where?.shown;
    return shown ? `, with a result that shows ${shown}` : "";
  }

  private isOwed(key: string, view: MemoryView, paidAt = 0): boolean {
    return this.debts.since(key, Math.max(paidAt, view.memory.get(this.payments, key) ?? 0), view);
  }

  private incur(call: Call, view: MemoryView): Marked | undefined {
    const keys = this.spec.same.read(call);
    if (keys instanceof Fault) return undefined;
    this.raiseFloor(view);
    for (const key of keys) if (!this.isOwed(key.text, view)) this.enter(key, view);
    this.debts.add(marked(keys), call, view);
    return marked(keys);
  }

  /** A call that outlasted its payment owes again. */
  private settle(texts: Marked, { call, outcome }: EndedCall, view: MemoryView): void {
    const keys = call.step < view.memory.clock ? this.spec.same.read(call) : [];
    const over = { ...view, running: undefined };
    const paid = keys instanceof Fault ? [] : keys.filter((key) => !this.isOwed(key.text, over));
    this.debts.settle(texts, call, outcome, view);
    for (const key of paid) if (this.isOwed(key.text, over)) this.enter(key, view);
  }

  private enter(key: Key, { memory }: MemoryView): void {
    const length = memory.get(this.length, "") ?? 0;
    memory.set(this.debtKeys, String(length), key);
    memory.set(this.length, "", length + 1);
  }

  private pay({ call, prior }: EndedCall, view: MemoryView): void {
    const { same, where } = this.spec;
    if (!prior || (where && where.test(variablesFor(where, call, { output: prior })) !== true)) return;
    for (const key of marked(same.read(call)) ?? []) {
      if (this.isOwed(key, view)) view.memory.set(this.payments, key, call.step);
    }
    this.raiseFloor(view);
  }

  private raiseFloor(view: MemoryView): void {
    const { memory } = view;
    const [from, length] = [memory.get(this.floor, "") ?? 0, memory.get(this.length, "") ?? 0];
    let floor = from;
    while (floor < length && !this.isOwed(memory.get(this.debtKeys, String(floor))?.text ?? "", view)) floor++;
    if (floor > from) memory.set(this.floor, "", floor);
  }
}
