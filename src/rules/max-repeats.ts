import { z } from "zod";
import { digest } from "../digest.ts";
import { type Call, type EndedCall, identity, type MemoryView, type Objection } from "./call.ts";
import { type Table, table } from "./memory.ts";
import { Rule, type RuleBuilder, type RuleHead } from "./rule.ts";
import type { Prohibition } from "./watchers.ts";
import { anyOf } from "./words.ts";

const seen = table<true>("seen", "permits", "turn");
/** The last step that brought something new. */
const lastProgress = table<number>("progress", "permits", "turn");
const repeats = table<readonly [since: number, count: number]>("repeats", "permits", "turn");

export class MaxRepeatsRule extends Rule {
  static readonly schema = z.int().min(1).describe("A loop guard: how often a call may repeat with the same output.");
  readonly kind = "maxRepeats";
  override readsContent = true;
  private readonly spec: number;
  /** How many identical calls of a step are out. They have no outputs to compare yet. */
  private readonly twins: Table<number>;

  constructor(head: RuleHead, max: number, builder: RuleBuilder) {
    super(head);
    this.spec = max;
    this.needs.push("turns");
    this.twins = table(`twins.${this.id}`, "claims", "turn");
    const count = (key: string, change: number, { memory }: MemoryView): string => {
      const total = (memory.get(this.twins, key) ?? 0) + change;
      memory.set(this.twins, key, total > 0 ? total : undefined);
      return key;
    };
    const counting: Prohibition<string> = {
      id: `twins.${this.id}`,
      tools: this.tools,
      coveredBy: this,
      admit: (call, view) => count(`${call.step}.${identity(call)}`, 1, view),
      settle: (key, _, view) => void count(key, -1, view),
    };
    this.prohibitions.push(counting);
    this.afterStep = builder.share(
      "repeats",
      () => (ended: readonly EndedCall[], view: MemoryView) => countRepeats(ended, view, builder.thinkTool),
    );
  }

  sentence(): string {
    return `Do not keep calling ${anyOf(this.tools)} with the same arguments when the result stays the same.`;
  }

  override judge(call: Call, view: MemoryView): Objection | undefined {
    const id = identity(call);
    if ((view.memory.get(this.twins, `${call.step}.${id}`) ?? 0) > this.spec)
      return { reason: "Your response holds this very call several times. Use the result of the first." };
    if (repeatsOf(id, view) < this.spec) return undefined;
    return { reason: "You have repeated this call, and its result has not changed.", remedy: "change-arguments" };
  }
}

function countRepeats(ended: readonly EndedCall[], view: MemoryView, thinkTool: string | undefined): void {
  const { memory } = view;
  const finished = ended.flatMap(({ call, prior }) => {
    if (!prior) return [];
    const id = identity(call);
    const withOutput = digest(id + prior.text + (prior.structured ?? ""));
    return { call, id, withOutput, isRepeat: memory.get(seen, withOutput) === true };
  });
  for (const { id, withOutput, isRepeat } of finished) {
    if (isRepeat) memory.set(repeats, id, [memory.get(lastProgress, "") ?? 0, repeatsOf(id, view) + 1]);
    else memory.set(seen, withOutput, true);
  }
  const news = finished.find(({ call, isRepeat }) => !isRepeat && call.tool !== thinkTool);
  if (news) memory.set(lastProgress, "", news.call.step);
}

function repeatsOf(id: string, { memory }: MemoryView): number {
  const [since, count] = memory.get(repeats, id) ?? [0, 0];
  return since === (memory.get(lastProgress, "") ?? 0) ? count : 0;
}
