import type { Memory } from "../rules/memory.ts";
import type { RuleIndex } from "./rule-index.ts";

/** Takes in a message that a person sent. Nothing of it is kept unless a rule needs that. */
export function hear(ruleIndex: RuleIndex, text: string, memory: Memory): void {
  for (const listener of ruleIndex.listeners) listener(text, memory);
}
