import type { z } from "zod";
import type { ShapeChecker } from "../documents/check-shape.ts";
import { nearest } from "../documents/nearest.ts";
import type { Path } from "../documents/problems.ts";
import { Expression } from "../expressions/expression.ts";
import type { Definition } from "../expressions/names.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import { isRecord } from "../json.ts";
import type { Fact } from "../rules/facts/fact.ts";
import type { Facts } from "../rules/facts/fact-reader.ts";
import { LoadedFact } from "../rules/facts/loaded-fact.ts";
import { SaidFact } from "../rules/facts/said-fact.ts";
import { FACT_SCHEMAS } from "../rules/facts/schema.ts";
import { FirstFact, LatestFact } from "../rules/facts/tool-fact.ts";
import { type SourceSpec, ToolSource } from "../rules/facts/tool-source.ts";
import { pathsBelow } from "../rules/kept-paths.ts";
import type { Mention } from "../rules/mention.ts";
import type { CompiledNames } from "./compile-names.ts";

type ToToolSet = (patterns: readonly string[]) => ToolSet;
type Report = (below: Path, message: string) => void;

const SOURCES = Object.keys(FACT_SCHEMAS) as (keyof typeof FACT_SCHEMAS)[];

/** Builds the facts that are sound, and reports the rest. */
export function compileFacts({ facts }: CompiledNames, toolSet: ToToolSet, checker: ShapeChecker): Facts {
  const built = facts.flatMap(([definition, written]) => compileFact(definition, written, toolSet, checker) ?? []);
  return new Map(built.map((fact) => [fact.name, fact]));
}

/** Tells each fact what is read of its values. A function may read all. */
export function trimFacts(facts: Facts, mentions: readonly Mention[]): void {
  const uses = mentions.filter(({ path }) => path[0] !== "let");
  for (const fact of facts.values()) {
    fact.keep(
      uses.flatMap(({ expression, wholeFacts }) =>
        wholeFacts?.includes(fact.name) || (expression?.isOpaque && expression.mayRead("facts"))
          ? [[]]
          : pathsBelow(expression?.paths ?? [], [fact.name]),
      ),
    );
  }
}

function compileFact(
  definition: Definition,
  written: unknown,
  toolSet: ToToolSet,
  checker: ShapeChecker,
): Fact | undefined {
  const path = ["facts", definition.name];
  if (!isRecord(written)) return checker.report(path, "Expected a fact, such as `{ from: get_order, key: order_id }`.");
  const sources = SOURCES.filter((key) => written[key] !== undefined);
  if (sources.length > 1)
    return checker.report(path, `A fact has one source, and this has ${sources.join(" and ")}.`, true);
  const [
    source = Object.keys(written)
      .map((key) => nearest(key, SOURCES))
      .find(Boolean),
  ] = sources;
  if (source === "load") {
    const spec = checker.check(FACT_SCHEMAS.load, written, path);
    return spec && new LoadedFact(definition, spec.maxAge);
  }
  if (source === "said") {
    const spec = checker.check(FACT_SCHEMAS.said, written, path);
    return spec && new SaidFact(definition, spec.said, spec.scope);
  }
  if (!source) return checker.report(path, `This fact needs one of: ${SOURCES.join(", ")}.`, true);
  const spec = checker.check(FACT_SCHEMAS.from, written, path);
  return spec && toolFact(definition, spec, toolSet, (below, message) => checker.report([...path, ...below], message));
}

function toolFact(
  definition: Definition,
  spec: z.output<typeof FACT_SCHEMAS.from>,
  toolSet: ToToolSet,
  report: Report,
): Fact {
  const { from, scope, maxAge, keep } = spec;
  const mentions: Mention[] = [];
  const entries = [from].flat().map((entry) => (typeof entry === "string" ? { tool: [entry] } : entry));
  // As in a rule on several tools, an expression that they share may read an argument that only some take.
  const sharing = (name: keyof SourceSpec): ToolSet => toolSet(entries.flatMap((one) => (name in one ? [] : one.tool)));
  const sources = [from].flat().map((entry, index) => {
    const place = Array.isArray(from) ? ["from", index] : ["from"];
    const own = entries[index] as (typeof entries)[number];
    const { key, value, each, when } = { ...spec, ...own };
    const pathOf = (name: keyof SourceSpec): Path => (name in own ? [...place, name] : [name]);
    const source = new ToolSource({
      tools: toolSet(own.tool),
      key: key && "value" in key ? key.value : key,
      value,
      each,
      when,
    });
    checkSource(source.spec, definition, (name, message) => report(name ? pathOf(name) : place, message));
    const placeOf = (name: keyof SourceSpec): Pick<Mention, "path" | "of"> => ({
      path: pathOf(name),
      of: name in own ? source.spec.tools : sharing(name),
    });
    mentions.push(...source.mentions(typeof entry === "string" ? place : [...place, "tool"], placeOf));
    return source;
  });
  const until = spec.until && toolSet(spec.until);
  if (keep && definition.form === "table")
    report(["keep"], "`keep: first` is for a single value. Remove it, or `key`.");
  if (keep && (until || maxAge !== undefined))
    report(["keep"], `Nothing voids the first value. Remove \`keep\`, or \`${until ? "until" : "maxAge"}\`.`);
  const tool = toolSet(sources.flatMap((source) => source.spec.tools.patterns));
  const fact = new (keep ? FirstFact : LatestFact)(definition, { sources, tool, scope, until, maxAge });
  fact.mentions.push(...mentions, { path: ["until"], tools: until });
  return fact;
}

function checkSource(
  spec: SourceSpec,
  { form, keyLength }: Definition,
  report: (key: keyof SourceSpec | undefined, message: string) => void,
): void {
  const { key, each } = spec;
  if ((key !== undefined) !== (form === "table"))
    report(undefined, "Either every tool of a fact has a `key`, or none has.");
  else if (Array.isArray(key) && keyLength !== undefined && key.length !== keyLength)
    report("key", `The first tool's key has ${keyLength} ${keyLength === 1 ? "part" : "parts"}, so this one must too.`);
  else if (each && !key) report("each", "`each` gives many entries, so it needs a `key`.");
  for (const name of each ? [] : (["key", "value", "when"] as const)) {
    const expression = spec[name];
    if (expression instanceof Expression && expression.reads("item"))
      report(name, "There is an `item` only under `each`.");
  }
}
