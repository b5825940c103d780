import type { Context } from "../expressions/expression.ts";
import type { MemoryView } from "../rules/call.ts";
import type { LoadedValues } from "../rules/loaded-values.ts";
import type { Memory } from "../rules/memory.ts";
import type { RuleWithPrecedence } from "../rules/rule.ts";
import { watchTables } from "../rules/watched.ts";
import { pendingFirsts } from "./first.ts";
import type { RuleIndex } from "./rule-index.ts";
import { readTurn } from "./turn.ts";

/** What held when a step began. All its calls are judged by this, however late. */
export interface Opening {
  readonly clock: number;
  readonly capped: boolean;
  readonly fresh: boolean;
  readonly thoughts: number;
  readonly truncated: boolean;
  /** toolrail makes the step, to mend a refusal. */
  readonly mending?: true;
  /** Its calls come from inside a call, as from a subagent, which may have tools that the agent lacks. */
  readonly nested?: true;
  /** The ids of pending `first` rules. */
  readonly first: readonly string[];
}

export function viewOf(
  ruleIndex: RuleIndex,
  memory: Memory,
  fresh: boolean,
  running?: ReadonlySet<number>,
  loaded?: LoadedValues,
): MemoryView {
  return {
    memory,
    tools: ruleIndex.tools,
    toolArgs: ruleIndex.toolArgs,
    fresh,
    running,
    loaded,
    isUnsaved: ruleIndex.isUnsaved,
  };
}

export function openStep(
  ruleIndex: RuleIndex,
  memory: Memory,
  context: Context,
  now: Date,
  truncated: boolean,
  running?: ReadonlySet<number>,
): Opening {
  const { capped, fresh, thoughts } = readTurn(memory);
  const first = pendingFirsts(ruleIndex, viewOf(ruleIndex, memory, fresh, running), context, now).map(
    (rule) => rule.id,
  );
  const clock = memory.tick();
  watchTables(memory, ruleIndex.watchIds, clock);
  return { clock, capped, fresh, thoughts, truncated, first };
}

export function firstsOf(ruleIndex: RuleIndex, { first }: Opening): readonly RuleWithPrecedence[] {
  return first.length === 0
    ? (first as readonly never[])
    : ruleIndex.firstRules.filter((rule) => first.includes(rule.id));
}

/** The count of thoughts in a row after one more call. */
export function countThought(ruleIndex: RuleIndex, thoughts: number, tool: string, admitted: boolean): number {
  return tool === ruleIndex.thinkTool ? thoughts + Number(admitted) : 0;
}
