import { withoutAuthorsKeys } from "../documents/authors-keys.ts";
import { ShapeChecker } from "../documents/check-shape.ts";
import { InputError, type Locate, NOWHERE } from "../documents/problems.ts";
import { isGlob, matchesGlob, ToolSet } from "../expressions/tool-set.ts";
import { isRecord } from "../json.ts";
import { isMap, isPromise, isSet } from "../realm.ts";
import { wantsThinkTool } from "../rules/kinds.ts";
import { withNames } from "../rules/schemas.ts";
import { checkWholeTools, compileCalls } from "./compile-calls.ts";
import { compileFacts, trimFacts } from "./compile-facts.ts";
import { type CompiledNames, compileNames } from "./compile-names.ts";
import { compileRules } from "./compile-rules.ts";
import { describeTools } from "./describe-tools.ts";
import { findUnknownNames } from "./find-unknown-names.ts";
import { listMentions, listParts, type Sections } from "./outline.ts";
import { type OutcomeConditions, type Policy, publish } from "./policy.ts";
import { writePrompt } from "./prompt.ts";
import { outcomeSchemas, SECTIONS, thinkSchema } from "./schema.ts";
import { createThinkTool } from "./think-tool.ts";

export interface CompileOptions {
  /** The agent's tools, to check the policy's names against. */
  readonly tools?: unknown;
  readonly locate?: Locate;
}

const TOP_KEYS = [...Object.keys(SECTIONS), "calls", "facts", "let", "failure", "success", "rules"];

/** Checks and compiles a policy. Throws an `InputError` that lists every problem. */
export function compilePolicy(input: unknown, { tools, locate = NOWHERE }: CompileOptions = {}): Policy {
  const checker = new ShapeChecker(locate);
  const written = withoutAuthorsKeys(input);
  if (!isRecord(written)) {
    checker.report([], "Expected a policy: a map that starts with `version: 1`.");
    throw new InputError(checker.problems);
  }
  checker.checkKeys(written, TOP_KEYS, []);
  for (const [key, value] of Object.entries(written)) {
    // These have no keys of their own, and would be read as an empty section.
    if (isMap(value) || isSet(value) || isPromise(value))
      checker.report([key], `Expected a plain object; found a ${value.constructor.name}.`);
  }
  checker.check(SECTIONS.version, written.version, ["version"]);
  const declared = compileNames(written.facts, written.let, checker);
  const sections = withNames(declared.names, () => compileSections(written, declared, checker));
  const mentions = [...listMentions(sections), ...declared.mentions];
  checkWholeTools(mentions, sections.rules, checker);
  trimFacts(sections.facts, mentions);
  const policy = publish(
    { name: sections.name, prompt: writePrompt(sections), thinkTool: sections.thinkTool },
    {
      ...sections,
      mentions,
      parts: listParts(sections, mentions),
      locate,
      text: checker.problems.length > 0 ? undefined : textOf(written),
    },
  );
  if (tools !== undefined) checker.problems.push(...findUnknownNames(policy, describeTools(tools)));
  if (checker.problems.length > 0) throw new InputError(checker.problems);
  return policy;
}

function textOf(written: object): string | undefined {
  let isPlain = true;
  const text = JSON.stringify(written, (_, value: unknown) => {
    if (typeof value !== "function" && typeof value !== "bigint" && !(value instanceof RegExp)) return value;
    isPlain = false;
    return undefined;
  });
  return isPlain ? text : undefined;
}

function compileSections(
  written: Record<string, unknown>,
  declared: CompiledNames,
  checker: ShapeChecker,
): Sections & Pick<Policy, "thinkTool"> {
  const name = checker.check(SECTIONS.name, written.name, ["name"]);
  const needsThinkTool =
    written.think !== undefined || (isRecord(written.rules) && Object.values(written.rules).some(wantsThinkTool));
  const think =
    checker.check(SECTIONS.think, written.think, ["think"]) ?? (needsThinkTool ? thinkSchema.parse({}) : undefined);
  const thinkTool = think && createThinkTool(think);
  const calls = compileCalls(written.calls, think?.tool, checker);
  const toolSet = (patterns: readonly string[]): ToolSet => new ToolSet(patterns, think?.tool, calls);
  const priority = checker.check(SECTIONS.priority, written.priority, ["priority"]) ?? [];
  const select = checker.check(SECTIONS.select, written.select, ["select"]);
  const groups = Object.entries(select?.groups ?? {});
  if (select && groups.length === 0 && select.max === undefined) {
    checker.report(["select"], "Say what a selector picks: `groups`, or at most `max` tools.", true);
  }
  const finish = checker.check(SECTIONS.finish, written.finish, ["finish"]) ?? {};
  const readOnly = checker.check(SECTIONS.readOnly, written.readOnly, ["readOnly"]);
  if (think && readOnly?.includes(think.tool))
    checker.report(["readOnly"], `Only the model can think. Take "${think.tool}" out.`);

  const { names } = declared;
  const facts = compileFacts(declared, toolSet, checker);
  return {
    name,
    thinkTool,
    names,
    facts,
    readOnly: readOnly && toolSet(readOnly),
    calls,
    rules: compileRules(written.rules, { policyName: name, thinkTool: think?.tool, toolSet, names, facts }, checker),
    failure: compileConditions("failure", written.failure, toolSet, checker),
    success: compileConditions("success", written.success, toolSet, checker),
    think: think &&
      thinkTool && {
        tool: think.tool,
        fields: thinkTool.parameters.required,
        hasSections: think.sections !== undefined,
        maxInARow: think.maxInARow,
      },
    priority: priority.map(({ tool, use }) => ({ tools: toolSet([tool]), use })),
    select: select && {
      groups: new Map(groups.map(([group, { about, tools }]) => [group, { about, tools: toolSet(tools) }])),
      always: select.always && toolSet(select.always),
      max: select.max,
    },
    finish: {
      ...finish,
      claims: Object.entries(finish.claims ?? {}).map(([tool, matches]) => ({ tools: toolSet([tool]), matches })),
      requires: finish.requires?.map((tool) => toolSet([tool])) ?? [],
      terminal: finish.terminal && toolSet(finish.terminal),
    },
  };
}

function compileConditions(
  key: "failure" | "success",
  written: unknown,
  toolSet: (patterns: string[]) => ToolSet,
  checker: ShapeChecker,
): OutcomeConditions {
  if (written === undefined) return [];
  if (isRecord(written)) {
    const byTool = checker.check(outcomeSchemas.byTool, written, [key]) ?? {};
    checkOrder(key, toolSet(Object.keys(byTool)), checker);
    return Object.entries(byTool).map(([tool, expression]) => ({ tools: toolSet([tool]), expression }));
  }
  const expression = checker.check(outcomeSchemas.one, written, [key]);
  return expression ? [{ tools: undefined, expression }] : [];
}

/** An entry that never applies would let a failed lookup count as evidence. */
function checkOrder(key: string, { patterns, namedCalls }: ToolSet, checker: ShapeChecker): void {
  const before: string[] = [];
  for (const pattern of patterns) {
    const call = namedCalls.get(pattern);
    const tools = call?.tools.patterns ?? [pattern];
    const earlier = before.find((other) => tools.length > 0 && tools.every((tool) => matchesGlob(other, tool)));
    if (earlier) {
      const message = `This never applies: the first match counts, and "${earlier}" stands before it. Move it up.`;
      checker.report([key, pattern], message, true);
    }
    if (!call && (isGlob(pattern) || namedCalls.size > 0)) before.push(pattern);
  }
}
