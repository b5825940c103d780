import { RuleIndex } from "../../engine/rule-index.ts";
import type { Context } from "../../expressions/expression.ts";
import { compiled, type Policy } from "../../policy/policy.ts";
import type { Recording } from "../../traces/recording.ts";
import { blindSpots, type Gap, gapsOf, unloggedContext } from "./blind-spots.ts";

/** As much of the policy as one kind of recording can show. */
export interface CheckedPolicy {
  readonly ruleIndex: RuleIndex;
  /** The same, out of trial mode. */
  readonly enforcing: RuleIndex;
  /** The ids of the parts that are left out, each with the reason. */
  readonly skipped: ReadonlyMap<string, string>;
  readonly judgesAnswers: boolean;
  /** Overrides what a log recorded. */
  readonly context: Context | undefined;
  /** The time until a recording gives one. */
  readonly now: number;
}

/** Returns a function that finds the part of the policy that a recording can show, and makes each once. */
export function checkedPoliciesOf(
  policy: Policy,
  context: Context | undefined,
  now: number | undefined,
): (recording: Recording) => CheckedPolicy {
  const known = new Map<string, CheckedPolicy>();
  const given = Object.keys(context ?? {}).map((name) => [name]);
  return (recording) => {
    const { log } = recording;
    const gaps = gapsOf(recording, context !== undefined, now !== undefined);
    const unlogged = log?.contextPaths ? [...unloggedContext(compiled(policy), [...log.contextPaths, ...given])] : [];
    const key = `${log?.trial} ${gaps} ${unlogged}`;
    const checked = known.get(key) ?? {
      ...createCheckedPolicy(policy, gaps, unlogged, recording),
      context,
      now: now ?? 0,
    };
    known.set(key, checked);
    return checked;
  };
}

function createCheckedPolicy(
  policy: Policy,
  gaps: Gap[],
  unlogged: readonly [id: string, reason: string][],
  { log }: Recording,
): Omit<CheckedPolicy, "context" | "now"> {
  const skipped = new Map([...unlogged, ...blindSpots(compiled(policy), gaps)]);
  // The built-in defaults applied to a live run, so its replay needs them.
  const options = { skip: [...skipped.keys()], defaults: log !== undefined, turnless: log?.turnless, isUnsaved: true };
  const enforcing = new RuleIndex(policy, options);
  const ruleIndex = log?.trial ? new RuleIndex(policy, { ...options, trial: true }) : enforcing;
  const judgesAnswers = compiled(policy).parts.some(({ needs }) => needs.includes("answers"));
  return { ruleIndex, enforcing, skipped, judgesAnswers };
}
