import type { z } from "zod";
import type { ShapeChecker } from "../documents/check-shape.ts";
import { nearest } from "../documents/nearest.ts";
import type { Path } from "../documents/problems.ts";
import { Expression } from "../expressions/expression.ts";
import { type Names, NO_NAMES } from "../expressions/names.ts";
import { errorMessage, isRecord } from "../json.ts";
import { KINDS, type Kind } from "../rules/kinds.ts";
import { splitMessage, Template } from "../rules/message.ts";
import type { Rule, RuleBuilder, RuleHead } from "../rules/rule.ts";
import { JUDGED_VARIABLES } from "../rules/schemas.ts";
import { RULE_HEAD, RULE_ID } from "./schema.ts";

const KIND_NAMES = Object.keys(KINDS) as Kind[];
const RULE_KEYS = [...Object.keys(RULE_HEAD), ...KIND_NAMES];
const MAX_RULES = 5000;

interface RuleClass {
  readonly schema: z.ZodType;
  /** Where `when` sees less than it does in other rules. */
  readonly when?: typeof RULE_HEAD.when;
  new (head: RuleHead, written: never, builder: RuleBuilder): Rule;
}

/** Builds the rules that are sound, and reports the rest. */
export function compileRules(
  written: unknown,
  policy: Omit<RuleBuilder, "report" | "share">,
  checker: ShapeChecker,
): Rule[] {
  if (written === undefined) return [];
  if (!isRecord(written))
    return (
      checker.report(
        ["rules"],
        "Expected a map from each rule's id to the rule, such as `pay-once: { tools: pay, limit: 1 }`.",
      ) ?? []
    );
  const entries = Object.entries(written);
  if (entries.length > MAX_RULES)
    return checker.report(["rules"], `This is more than the limit of ${MAX_RULES} rules.`) ?? [];
  const shared = new Map<string, unknown>();
  const tools: Omit<RuleBuilder, "report"> = {
    ...policy,
    share: <Shared>(id: string, create: () => Shared) => {
      if (!shared.has(id)) shared.set(id, create());
      return shared.get(id) as Shared;
    },
  };
  return entries.flatMap(([id, rule]) => compileRule(id, rule, tools, checker) ?? []);
}

function compileRule(
  id: string,
  rule: unknown,
  builder: Omit<RuleBuilder, "report">,
  checker: ShapeChecker,
): Rule | undefined {
  const path = ["rules", id];
  if (!RULE_ID.test(id)) checker.report(path, "A rule's id is a letter, then letters, digits, - or _.", true);
  if (!isRecord(rule)) return checker.report(path, "Expected a rule, such as `{ tools: pay, limit: 1 }`.");
  checker.checkKeys(rule, RULE_KEYS, path);
  const misspelt = Object.keys(rule).flatMap((key) => (RULE_KEYS.includes(key) ? [] : (nearest(key, RULE_KEYS) ?? [])));
  const kinds = KIND_NAMES.filter((kind) => rule[kind] !== undefined);
  const [kind] = kinds;
  if (kinds.length > 1)
    checker.report(path, `A rule has one kind, and this has ${kinds.join(" and ")}. Write one rule for each.`, true);
  if (!kind && !KIND_NAMES.some((name) => misspelt.includes(name))) {
    checker.report(path, `This rule needs one of: ${KIND_NAMES.join(", ")}.`, true);
  }

  const field = <Schema extends z.ZodType>(key: string, schema: Schema): z.output<Schema> | undefined =>
    rule[key] === undefined && misspelt.includes(key) ? undefined : checker.check(schema, rule[key], [...path, key]);
  const tools = field("tools", RULE_HEAD.tools);
  const when = field("when", (kind && (KINDS[kind] as RuleClass).when) ?? RULE_HEAD.when);
  const message = field("message", RULE_HEAD.message);
  const mode = field("mode", RULE_HEAD.mode) ?? "enforce";
  const [spec] = kinds.map((name) => field(name, (KINDS[name] as RuleClass).schema));
  if (!kind || spec === undefined) return undefined;
  const template =
    message === undefined ? undefined : compileMessage(message, builder.names, [...path, "message"], checker);
  const head = {
    id,
    tools: builder.toolSet(tools ?? []),
    when,
    message: template ? undefined : message,
    template,
    mode,
  };
  const built = new (KINDS[kind] as RuleClass)(head, spec as never, {
    ...builder,
    report: (below, text) => checker.report([...path, kind, ...below], text),
  });
  built.dependOn(builder.facts);
  return built;
}

/** In a policy with no names of its own, a `${` that starts no expression is text, as it may have been meant. */
function compileMessage(message: string, names: Names, path: Path, checker: ShapeChecker): Template | undefined {
  if (!message.includes("${")) return undefined;
  try {
    const compile = (source: string): Expression => new Expression(source, JUDGED_VARIABLES, "any", names);
    return new Template(splitMessage(message).map((part, index) => (index % 2 === 0 ? part : compile(part))));
  } catch (error) {
    return names === NO_NAMES ? undefined : checker.report(path, errorMessage(error));
  }
}
