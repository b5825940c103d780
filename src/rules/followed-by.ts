import { z } from "zod";
import { type Expression, Fault } from "../expressions/expression.ts";
import { type Key, KeyReader } from "../expressions/keys.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call, EndedCall, Objection, Scene } from "./call.ts";
import { fixesFor } from "./fixes.ts";
import { type Marked, Marks } from "./marks.ts";
import { type Table, table } from "./memory.ts";
import { type Prohibition, Rule, type RuleHead, type Workshop } from "./rule.ts";
import { marked } from "./same.ts";
import { argumentNames, expression, FINISHED_VARIABLES, toolOrOptions, toolPatterns } from "./schemas.ts";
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
  readonly spec: FollowedBySpec;
  private readonly debts: Marks;
  /** The keys of debts in the order they arose, and how many there are. */
  private readonly ledger: Table<Key>;
  private readonly length: Table<number>;
  /** For each key, the step that paid the debts before it. */
  private readonly payments: Table<number>;
  /** Nothing in the ledger before this place is owed. */
  private readonly floor: Table<number>;

  constructor(head: RuleHead, written: z.output<typeof schema>, workshop: Workshop) {
    super(head);
    const tool = workshop.toolSet(written.tool.map((name) => (name === "think" ? (workshop.thinkTool ?? name) : name)));
    const same = new KeyReader(written.same, true);
    this.spec = { tool, same, where: written.where };
    this.debts = new Marks(`debts.${this.id}`, "turn");
    this.ledger = table(`ledger.${this.id}`, "prohibits", "turn");
    this.length = table(`ledger-length.${this.id}`, "prohibits", "turn");
    this.payments = table(`paid.${this.id}`, "permits", "turn");
    this.floor = table(`ledger-floor.${this.id}`, "permits", "turn");
    const owing: Prohibition<Marked> = {
      id: `debts.${this.id}`,
      tools: this.tools,
      coveredBy: this,
      admit: (call, scene) => this.incur(call, scene),
      settle: (keys, ended, scene) => this.settle(keys, ended, scene),
    };
    this.prohibitions.push(owing);
    this.permissions.push({ tools: tool, grant: (ended, scene) => this.pay(ended, scene) });
    this.companions = tool;
    this.needs.push("answers");
    this.mentions.push(
      { path: ["tool"], tools: tool },
      { path: ["same"], argumentNames: same.names, of: this.tools },
      { path: ["same"], argumentNames: same.names, of: tool },
      { path: ["where"], expression: written.where, of: tool },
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

  override owed(scene: Scene, payer?: Call): Objection | undefined {
    const { tool, same } = this.spec;
    const paying = (payer && tool.has(payer.tool) && marked(same.read(payer))) || [];
    const open = new Map<string, Key>();
    let end = scene.memory.get(this.length, "") ?? 0;
    for (let place = scene.memory.get(this.floor, "") ?? 0; place < end; place++) {
      const key = scene.memory.get(this.ledger, String(place));
      if (!key || !this.isOwed(key.text, scene, payer && paying.includes(key.text) ? payer.step : 0)) continue;
      open.set(key.text, key);
      end = Math.min(end, place + MAX_LISTED_SPAN);
    }
    if (open.size === 0) return undefined;
    const keys = [...open.values()];
    return {
      reason: `${anyOf(this.tools)} must be followed by ${anyOf(tool)}${forKeys(same, keys)}${this.condition()}.`,
      fix: fixesFor(tool, same.names, keys, scene),
    };
  }

  private condition(): string {
    const shown = this.spec.where?.shown;
    return shown ? `, with a result that shows ${shown}` : "";
  }

  private isOwed(key: string, scene: Scene, paidAt = 0): boolean {
    return this.debts.since(key, Math.max(paidAt, scene.memory.get(this.payments, key) ?? 0), scene);
  }

  private incur(call: Call, scene: Scene): Marked | undefined {
    const keys = this.spec.same.read(call);
    if (keys instanceof Fault) return undefined;
    this.raiseFloor(scene);
    for (const key of keys) if (!this.isOwed(key.text, scene)) this.enter(key, scene);
    this.debts.add(marked(keys), call, scene);
    return marked(keys);
  }

  /** A call that outlasted its payment owes again. */
  private settle(texts: Marked, { call, outcome }: EndedCall, scene: Scene): void {
    const keys = call.step < scene.memory.clock ? this.spec.same.read(call) : [];
    const over = { ...scene, running: undefined };
    const paid = keys instanceof Fault ? [] : keys.filter((key) => !this.isOwed(key.text, over));
    this.debts.settle(texts, call, outcome, scene);
    for (const key of paid) if (this.isOwed(key.text, over)) this.enter(key, scene);
  }

  private enter(key: Key, { memory }: Scene): void {
    const length = memory.get(this.length, "") ?? 0;
    memory.set(this.ledger, String(length), key);
    memory.set(this.length, "", length + 1);
  }

  private pay({ call, prior }: EndedCall, scene: Scene): void {
    const { same, where } = this.spec;
    if (!prior || (where && where.test({ ...call, text: prior.text, result: prior.result }) !== true)) return;
    for (const key of marked(same.read(call)) ?? []) {
      if (this.isOwed(key, scene)) scene.memory.set(this.payments, key, call.step);
    }
    this.raiseFloor(scene);
  }

  private raiseFloor(scene: Scene): void {
    const { memory } = scene;
    const [from, length] = [memory.get(this.floor, "") ?? 0, memory.get(this.length, "") ?? 0];
    let floor = from;
    while (floor < length && !this.isOwed(memory.get(this.ledger, String(floor))?.text ?? "", scene)) floor++;
    if (floor > from) memory.set(this.floor, "", floor);
  }
}
