import type { RuleIndex } from "../engine/rule-index.ts";
import { mendedFacts, rulesToTell, tellsToThink } from "../engine/rules-to-tell.ts";
import { SetupError } from "../errors.ts";
import { describeTools } from "../policy/describe-tools.ts";
import { namesTool, type Policy } from "../policy/policy.ts";
import { describeWithPriority, writePrompt } from "../policy/prompt.ts";
import type { ThinkTool } from "../policy/think-tool.ts";
import { acceptsArguments } from "../policy/tool-schema.ts";
import { hasPrecedence, type Rule } from "../rules/rule.ts";
import { LocalBackend, StoreBackend } from "../state/backend.ts";
import { checkOwner, checkState } from "../state/state.ts";
import { TransactionRunner } from "../state/transactions.ts";
import { Conversation, type ConversationSettings, checkContext } from "./conversation.ts";
import type { HostOptions, OpenOptions } from "./options.ts";
import { ruleIndexFor } from "./rule-index-cache.ts";
import { checkSharedCounters } from "./shared-counters.ts";

/** A policy set up for one agent. It opens that agent's conversations. */
export class BoundPolicy {
  readonly policy: Policy;
  readonly prompt: string;
  readonly thinkTool: ThinkTool | undefined;
  /** An answer may be rejected for what its text says. */
  readonly judgesText: boolean;
  private readonly ruleIndex: RuleIndex;
  private readonly settings: ConversationSettings;
  private readonly options: HostOptions;
  /** A host asks at every step. */
  private startedCallRules: readonly string[] | undefined;

  constructor(policy: Policy, options: HostOptions = {}) {
    const tools = options.tools === undefined ? undefined : describeTools(options.tools);
    const { ruleIndex, skip } = ruleIndexFor(policy, tools, options);
    const groups = [...(ruleIndex.select?.groups ?? [])].map(([name, { about }]) => ({ name, about }));
    const ownTools = (tools ?? [])
      .filter(({ name }) => name !== ruleIndex.thinkTool)
      .map(({ name, description = "" }) => ({ name, about: description }));
    const { store } = options;
    this.policy = policy;
    this.ruleIndex = ruleIndex;
    this.options = options;
    this.thinkTool = policy.thinkTool;
    this.prompt = promptOn(ruleIndex, policy, skip, options);
    this.settings = {
      prompt: this.prompt,
      thinkTool: policy.thinkTool,
      selector: options.selector,
      hostSelects: options.hostSelects === true,
      canLookUp: ({ tool, args }) => {
        const info = tools?.find(({ name }) => name === tool);
        return info !== undefined && acceptsArguments(info.schema, args);
      },
      choices: groups.length > 0 ? groups : ownTools,
      checkCounters:
        store && ruleIndex.rules.some((rule) => rule.isShared)
          ? () => checkSharedCounters(ruleIndex, store)
          : undefined,
    };
    this.judgesText = ruleIndex.policy.parts.some(
      ({ id, needs }) => id.startsWith("finish.") && needs.includes("answers"),
    );
  }

  get isTrial(): boolean {
    return this.ruleIndex.trial;
  }

  /** Equal for policies whose rules keep their counts under the same names. */
  get policyKey(): string {
    return JSON.stringify([this.policy.name, this.ruleIndex.policy.rules.map(({ id }) => id)]);
  }

  /** The ids of the rules that would start anew without the earlier turns. */
  get needsEarlierTurns(): string[] {
    return this.enforcedIds(({ outlivesTurn, facts }) => outlivesTurn || facts.some((fact) => fact.needsEarlierTurns));
  }

  /** The ids of the rules that hold only if a call is recorded before it runs. */
  get needsStartedCalls(): readonly string[] {
    this.startedCallRules ??= this.enforcedIds((rule) => rule.needsStartedCalls);
    return this.startedCallRules;
  }

  /** Some rule looks for earlier calls, or for the user's earlier words. */
  get needsEvidence(): boolean {
    return this.ruleIndex.rules.some((rule) => rule.prerequisites.length > 0 || rule.hear);
  }

  /** Whether a call made inside another concerns the policy. */
  covers(tool: string): boolean {
    const { select, tools, thinkTool } = this.ruleIndex;
    return (
      namesTool(this.policy, tool) || tool === thinkTool || (select !== undefined && tools?.includes(tool) === true)
    );
  }

  /** Whether an enforced rule would be broken if the tool ran unjudged. */
  needsGateOn(tool: string): boolean {
    const { rules, prohibitions } = this.ruleIndex.forTool(tool);
    const isEnforced = ({ id, mode }: Rule): boolean => mode === "enforce" && !this.options.unenforced?.includes(id);
    return !this.isTrial && (rules.some(isEnforced) || prohibitions.some(({ coveredBy }) => !coveredBy));
  }

  /** The rules about these tools, for a subagent. Its answer is not the turn's, so nothing is said of that. */
  promptFor(tools: readonly string[]): string {
    const { policy } = this.ruleIndex;
    const rules = this.rulesAbout(tools).filter((rule) => !hasPrecedence(rule));
    const think = this.asksToThink(tools) ? policy.think : undefined;
    return this.isTrial
      ? ""
      : writePrompt({
          ...policy,
          rules,
          think,
          priority: [],
          finish: { requires: [], claims: [], terminal: undefined },
        });
  }

  asksToThink(tools: readonly string[]): boolean {
    return this.rulesAbout(tools).some(({ demands }) => demands.thought !== undefined);
  }

  /** A tool's description, with its place in `priority`. */
  describe(tool: string, description = ""): string {
    return describeWithPriority(this.ruleIndex.policy, tool, description);
  }

  open({ id, context, state }: OpenOptions = {}): Conversation {
    const { store = this.options.fallbackStore, clock = Date.now, onDecision } = this.options;
    if (id !== undefined && (typeof id !== "string" || id === ""))
      throw new SetupError("A conversation's `id` must be text, and not empty.");
    const saved = state === undefined || state === null ? state : checkState(state);
    const name = id ?? saved?.id ?? crypto.randomUUID();
    if (saved) checkOwner(saved, name);
    const backend = store ? new StoreBackend(name, store, saved) : new LocalBackend(name, saved);
    const runner = new TransactionRunner(name, this.ruleIndex, backend, checkContext(context), clock, onDecision);
    runner.loaders = this.options.facts;
    return new Conversation(runner, this.settings);
  }

  private enforcedIds(test: (rule: Rule) => boolean): string[] {
    return this.isTrial
      ? []
      : this.ruleIndex.rules.filter((rule) => rule.mode === "enforce" && test(rule)).map(({ id }) => id);
  }

  private rulesAbout(tools: readonly string[]): Rule[] {
    return this.ruleIndex.rules.filter((rule) => tools.some((tool) => rule.tools.has(tool)));
  }
}

/** The policy's prompt, without what this host can't enforce or does for the model. */
function promptOn(ruleIndex: RuleIndex, policy: Policy, skip: readonly string[], options: HostOptions): string {
  const rules = options.cannotMend ? ruleIndex.rules : rulesToTell(ruleIndex);
  const isMended = options.cannotMend ? undefined : mendedFacts(ruleIndex);
  const lacksThoughts = policy.thinkTool !== undefined && options.lacks?.includes("thoughts") === true;
  const isLimited = skip.length > 0 || lacksThoughts;
  if (!isLimited && rules.length === ruleIndex.rules.length && !isMended) return policy.prompt;
  const think = !lacksThoughts && tellsToThink(ruleIndex, rules) ? ruleIndex.policy.think : undefined;
  const finish = isLimited ? { ...ruleIndex.finish, maxSteps: undefined } : ruleIndex.policy.finish;
  return writePrompt({ ...ruleIndex.policy, rules, think, finish }, isMended);
}
