import type { RuleIndex } from "../../engine/rule-index.ts";
import type { Objection } from "../../rules/call.ts";
import type { Rule } from "../../rules/rule.ts";
import type { LineOf } from "../../traces/log/log-line.ts";

/** A log masks personal data, so a rule that reads a masked argument can't be asked again. What it said live stands. */
export class MaskedCalls {
  readonly #ruleIndex: RuleIndex;
  /** The rules that remember a masked call which ran. */
  readonly #misled = new Set<Rule>();

  constructor(ruleIndex: RuleIndex) {
    this.#ruleIndex = ruleIndex;
  }

  noteMaskedMessage(): void {
    for (const rule of this.#ruleIndex.rules) if (rule.needs.includes("messages")) this.#misled.add(rule);
  }

  /** By id, the live objections that stand in for those of the replay. Call it for each judgement, in order. */
  given({ tool, masked = [], verdict, reasons }: LineOf<"call">): Map<string, Objection | undefined> | undefined {
    if (masked.length === 0 && this.#misled.size === 0) return undefined;
    const blind = masked.length === 0 ? [] : this.#ruleIndex.rules.filter((rule) => this.#reads(rule, tool, masked));
    const given = [...this.#misled, ...blind].map(({ id, demands, message = "" }) => {
      const reason = reasons
        .find(({ rule }) => rule === id)
        ?.message.replace(message, "")
        .replace(/^[\s.]+/, "");
      return [id, reason === undefined ? undefined : { reason, asks: demands.approval }] as const;
    });
    if (verdict === "allow") for (const rule of blind) if (rule.readsHistory) this.#misled.add(rule);
    return new Map(given);
  }

  #reads(rule: Rule, tool: string, names: readonly string[]): boolean {
    if (rule.facts.some(({ mentions }) => mentions.some(({ tools }) => tools?.has(tool)))) return true;
    const mentions = this.#ruleIndex.policy.mentions.filter(({ path }) => path[0] === "rules" && path[1] === rule.id);
    if (!mentions.some(({ tools }) => tools?.has(tool))) return false;
    return (
      rule.readsContent ||
      mentions.some(
        ({ argumentNames = [], expression, priorOf }) =>
          names.some((name) => argumentNames.includes(name) || expression?.mayRead("args", name)) ||
          (priorOf?.has(tool) && expression?.mayRead("prior")),
      )
    );
  }
}
