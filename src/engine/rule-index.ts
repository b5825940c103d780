import { type Annotations, NO_ANNOTATIONS } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import {
  type CompiledPolicy,
  compiled,
  type FinishSettings,
  type OutcomeConditions,
  type Policy,
  type SelectSettings,
} from "../policy/policy.ts";
import type { Memory } from "../rules/memory.ts";
import type { RuleWithPrecedence } from "../rules/rule.ts";
import { hasPrecedence, type Rule } from "../rules/rule.ts";
import type { Permission, Prohibition } from "../rules/watchers.ts";

export interface RuleIndexOptions {
  /** The agent's tools. Without them no call is unknown. */
  readonly tools?: readonly string[] | undefined;
  readonly annotations?: ReadonlyMap<string, Annotations> | undefined;
  /** The agent may have more tools than those listed. */
  readonly partialTools?: boolean | undefined;
  /** The arguments that each `readOnly` tool requires, where they are known. */
  readonly requiredArgs?: ReadonlyMap<string, readonly string[]> | undefined;
  /** The arguments of each tool whose schema lists them all. */
  readonly toolArgs?: ReadonlyMap<string, readonly string[]> | undefined;
  /** Ids of rules and settings to leave out. */
  readonly skip?: Iterable<string> | undefined;
  /** `false` applies only what the policy states. */
  readonly defaults?: boolean | undefined;
  /** Report everything, and refuse nothing. */
  readonly trial?: boolean | undefined;
  /** The host can't tell one turn from the next. */
  readonly turnless?: boolean | undefined;
  /** What rules remember is never saved, as in an audit, so they need not trim it. */
  readonly isUnsaved?: boolean | undefined;
}

/** All that bears on one tool. */
export interface ToolRules {
  readonly isKnown: boolean;
  readonly isThink: boolean;
  readonly isTerminal: boolean;
  readonly mayChangeLoaded: boolean;
  readonly rules: readonly Rule[];
  readonly prohibitions: readonly Prohibition[];
  readonly permissions: readonly Permission[];
  readonly failure: OutcomeConditions;
  readonly success: OutcomeConditions;
}

const DEFAULTS = { maxInARow: 3, maxRefusals: 5, retries: 2 };
const NEVER = Number.POSITIVE_INFINITY;
/** Tool names come from a model, so the index can't be left to grow with them. */
const MAX_INDEXED_TOOLS = 20_000;

/** A policy set up for one agent, indexed by tool. */
export class RuleIndex {
  readonly policy: CompiledPolicy;
  /** With the think tool. */
  readonly tools: readonly string[] | undefined;
  readonly rules: readonly Rule[];
  readonly firstRules: readonly RuleWithPrecedence[];
  /** The rules that an answer can leave unmet, in the order written. */
  readonly answerRules: readonly Rule[];
  readonly stepWatchers: readonly NonNullable<Rule["afterStep"]>[];
  readonly select: SelectSettings | undefined;
  readonly finish: FinishSettings & {
    readonly maxSteps: number;
    readonly maxRefusals: number;
    readonly retries: number;
  };
  readonly thinkTool: string | undefined;
  readonly thoughtFields: readonly string[];
  readonly maxThoughts: number;
  readonly defaults: boolean;
  readonly trial: boolean;
  readonly turnless: boolean;
  readonly isUnsaved: boolean;
  /** toolrail makes lookups for refused calls. */
  readonly mends: boolean;
  readonly requiredArgs: ReadonlyMap<string, readonly string[]>;
  readonly prohibitions: ReadonlyMap<string, Prohibition>;
  readonly toolArgs: ReadonlyMap<string, readonly string[]> | undefined;
  /** Each takes in the user's messages. */
  readonly listeners: readonly ((text: string, memory: Memory) => void)[];
  /** Some fact comes from a loader. */
  readonly loads: boolean;
  /** A fact or a rule takes keys or values from a call that has ended. */
  readonly readsResults: boolean;
  /** The evidence tables that see every call while this policy is in force. */
  readonly watchIds: readonly string[];
  /** The paths in `context` that CEL reads after a call has ended, and whether any function runs then. */
  readonly lateContextPaths: readonly (readonly string[])[];
  readonly hasLateFunctions: boolean;
  private readonly annotations: ReadonlyMap<string, Annotations> | undefined;
  private readonly permissions: readonly Permission[];
  private readonly known: ReadonlySet<string> | undefined;
  private readonly byTool = new Map<string, ToolRules>();

  constructor(policy: Policy, options: RuleIndexOptions = {}) {
    const { tools, partialTools = false, defaults = true, trial = false, turnless = false } = options;
    const skipped = new Set(options.skip);
    const unlessSkipped = <Value>(id: string, value: Value): Value | undefined => (skipped.has(id) ? undefined : value);
    this.policy = compiled(policy);
    const { think, finish, select, rules } = this.policy;
    this.defaults = defaults;
    this.trial = trial;
    this.annotations = options.annotations;
    this.turnless = turnless;
    this.isUnsaved = options.isUnsaved ?? false;
    this.mends = this.policy.readOnly !== undefined && !trial;
    this.requiredArgs = options.requiredArgs ?? new Map();
    this.thinkTool = think?.tool;
    this.tools = tools && [...new Set(think ? [...tools, think.tool] : tools)];
    this.known = partialTools ? undefined : this.tools && new Set(this.tools);
    this.rules = rules.filter((rule) => !skipped.has(rule.id));
    this.firstRules = this.rules.filter(hasPrecedence);
    this.answerRules = this.rules.filter((rule) => hasPrecedence(rule) || rule.owed);
    this.stepWatchers = [...new Set(this.rules.flatMap((rule) => rule.afterStep ?? []))];
    const facts = [...this.policy.facts.values()];
    // Facts come last: a call that voids an entry is counted by the value that it was judged on.
    const watchers = [...this.rules, ...facts];
    this.prohibitions = new Map(watchers.flatMap(({ prohibitions }) => prohibitions).map((one) => [one.id, one]));
    this.permissions = [...new Set(watchers.flatMap(({ permissions }) => permissions))];
    this.watchIds = this.permissions.flatMap(({ watchId }) => watchId ?? []);
    this.toolArgs = options.toolArgs;
    this.listeners = [
      ...new Set(this.rules.flatMap((rule) => rule.hear ?? [])),
      ...facts.flatMap((fact) => fact.hear?.bind(fact) ?? []),
    ];
    this.loads = facts.some(({ needs }) => needs.includes("loaders"));
    const late = this.policy.mentions.flatMap(({ expression, isLate }) => (isLate && expression) || []);
    this.readsResults =
      facts.some(({ lookups }) => lookups) ||
      this.rules.some(({ mentions }) => mentions.some(({ expression, isLate }) => isLate && expression));
    this.lateContextPaths = late
      .flatMap(({ paths }) => paths)
      .flatMap(([root, ...path]) => (root === "context" ? [path] : []));
    this.hasLateFunctions = late.some(({ source }) => source === undefined);
    this.select = unlessSkipped("select", select);
    this.thoughtFields =
      (think && (defaults || think.hasSections) && unlessSkipped("think.incomplete", think.fields)) || [];
    this.maxThoughts =
      unlessSkipped("think.maxInARow", think?.maxInARow ?? (defaults ? DEFAULTS.maxInARow : NEVER)) ?? NEVER;
    this.finish = {
      requires: unlessSkipped("finish.requires", finish.requires) ?? [],
      signal: unlessSkipped("finish.signal", finish.signal),
      table: unlessSkipped("finish.table", finish.table),
      claims: unlessSkipped("finish.claims", finish.claims) ?? [],
      check: unlessSkipped("finish.check", finish.check),
      terminal: unlessSkipped("finish.terminal", finish.terminal),
      maxSteps: unlessSkipped("finish.maxSteps", finish.maxSteps) ?? NEVER,
      maxRefusals:
        unlessSkipped("finish.maxRefusals", finish.maxRefusals) ??
        (defaults && !turnless ? DEFAULTS.maxRefusals : NEVER),
      retries: finish.retries ?? (defaults ? DEFAULTS.retries : NEVER),
    };
  }

  forTool(tool: string): ToolRules {
    const known = this.byTool.get(tool);
    if (known) return known;
    const isThink = tool === this.thinkTool;
    const conditionOf = (conditions: OutcomeConditions): OutcomeConditions =>
      isThink ? [] : conditions.filter(({ tools }) => tools?.has(tool) ?? true);
    const toolRules: ToolRules = {
      isKnown: this.known?.has(tool) ?? true,
      isThink,
      isTerminal: this.finish.terminal?.has(tool) ?? false,
      mayChangeLoaded: this.loads && !isThink && !this.policy.readOnly?.has(tool),
      rules: this.rules.filter((rule) => !hasPrecedence(rule) && rule.tools.has(tool)),
      prohibitions: [...this.prohibitions.values()].filter((watcher) => watcher.tools.has(tool)),
      permissions: this.permissions.filter((watcher) => watcher.tools.has(tool)),
      failure: conditionOf(this.policy.failure),
      success: conditionOf(this.policy.success),
    };
    if (this.byTool.size < MAX_INDEXED_TOOLS) this.byTool.set(tool, toolRules);
    return toolRules;
  }

  annotationsOf(tool: string): Annotations {
    return this.annotations?.get(tool) ?? NO_ANNOTATIONS;
  }

  /** Whether toolrail may call the tool itself. A terminal tool would end the turn. */
  mayLookUp(tool: string): boolean {
    return this.mends && this.policy.readOnly?.has(tool) === true && !this.finish.terminal?.has(tool);
  }

  /** These tools, and those that `neededBy` gives for each rule that covers one of them, directly or not. */
  withNeeded(seeds: readonly ToolSet[], neededBy: (rule: Rule) => readonly ToolSet[]): ToolSet[] {
    const reached = new Set(seeds);
    for (const tools of reached) {
      for (const rule of this.rules) {
        for (const needed of neededBy(rule))
          if (!reached.has(needed) && this.overlap(tools, rule.tools)) reached.add(needed);
      }
    }
    return [...reached];
  }

  private overlap(one: ToolSet, other: ToolSet): boolean {
    return one.list(this.tools).some((tool) => other.has(tool)) || other.list(this.tools).some((tool) => one.has(tool));
  }
}
