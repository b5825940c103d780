import { dirname, isAbsolute, join } from "node:path";
import { withoutAuthorsKeys } from "../documents/authors-keys.ts";
import { ShapeChecker } from "../documents/check-shape.ts";
import { suggest } from "../documents/nearest.ts";
import { formatProblem, InputError, type Path } from "../documents/problems.ts";
import { readYaml, type YamlDocument } from "../documents/read-yaml.ts";
import type { Annotations, Context } from "../expressions/expression.ts";
import { isRecord } from "../json.ts";
import { isModule } from "../node/import-module.ts";
import { importPolicy } from "../node/import-policy.ts";
import { readText } from "../node/read-text.ts";
import { compilePolicy } from "../policy/compile-policy.ts";
import { describeTools } from "../policy/describe-tools.ts";
import { findUnknownNames } from "../policy/find-unknown-names.ts";
import type { Policy } from "../policy/policy.ts";
import { type Loaded, loadedFactNames } from "./loaders.ts";
import { fileSchema, type ScenarioStep, STEP_SCHEMAS, scenarioSchema } from "./schema.ts";

export interface Scenario {
  readonly name: string;
  readonly policy: Policy;
  /** The policy as plain data, unless it is a module's. */
  readonly policySource: unknown;
  readonly tools: string[];
  readonly context: Context;
  readonly loaded: Loaded;
  /** By tool. */
  readonly annotations: Readonly<Record<string, Annotations>>;
  readonly steps: readonly ScenarioStep[];
  /** The line of each step. */
  readonly lines: readonly (number | undefined)[];
}

const STEP_KINDS = Object.keys(STEP_SCHEMAS) as (keyof typeof STEP_SCHEMAS)[];

/** Reads a scenario file and its policies, modules among them. Throws an `InputError` that lists every problem. */
export async function importScenarios(file: string): Promise<Scenario[]> {
  if (isModule(file)) {
    const message = "This is a module. Pass a YAML or JSON file of `scenarios` that names it as `policy`.";
    throw new InputError([{ file, path: [], message }]);
  }
  const document = readYaml(readText(file), file);
  const { policy, scenarios } = Object(document.value);
  const modules = new Map<unknown, Policy>();
  for (const written of [policy, ...[scenarios].flat().map((scenario) => scenario?.policy)]) {
    if (typeof written === "string" && isModule(written))
      modules.set(written, await importPolicy(beside(file, written)));
  }
  return readScenarios(file, document, modules);
}

/** The same, for a file whose policies are data, or are among `modules`. */
export function readScenarios(
  file: string,
  { value, locate } = readYaml(readText(file), file),
  modules: ReadonlyMap<unknown, Policy> = new Map(),
): Scenario[] {
  const checker = new ShapeChecker(locate);
  if (isRecord(value) && "version" in value && !("scenarios" in value)) {
    checker.report(
      [],
      "This is a policy. Pass a file of `scenarios` that names it as `policy`, or use `toolrail check`.",
    );
    throw new InputError(checker.problems);
  }
  const top = checker.check(fileSchema, withoutAuthorsKeys(value));

  const readPolicy = (
    written: unknown,
    path: Path,
    tools: string[],
  ): Pick<Scenario, "policy" | "policySource"> | undefined => {
    const imported = modules.get(written);
    if (imported) {
      const unknown = findUnknownNames(imported, describeTools(tools));
      checker.problems.push(...unknown.map((problem) => ({ ...locate(path), ...problem })));
      return { policy: imported, policySource: undefined };
    }
    try {
      const document: YamlDocument =
        typeof written === "string"
          ? readBeside(file, written)
          : { value: written, locate: (below, key) => locate([...path, ...below], key) };
      return {
        policy: compilePolicy(document.value, { tools, locate: document.locate }),
        policySource: document.value,
      };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      checker.problems.push(...error.problems);
      return undefined;
    }
  };

  const scenarios = (top?.scenarios ?? []).flatMap((written, index): Scenario | [] => {
    const path = ["scenarios", index];
    const own = checker.check(scenarioSchema, written, path);
    if (!own) return [];
    const { name, policy = top?.policy, tools = top?.tools, context = top?.context ?? {} } = own;
    const annotations = own.annotations ?? top?.annotations ?? {};
    for (const tool of Object.keys(own.annotations ?? (own.tools ? {} : annotations))) {
      if (tools && !tools.includes(tool))
        checker.report(
          [...(own.annotations ? path : []), "annotations", tool],
          `This is not in \`tools\`. ${suggest(tool, tools)}`,
          true,
        );
    }
    const steps = own.steps.flatMap((step, place) => readStep(step, [...path, "steps", place], checker) ?? []);
    if (!policy)
      checker.report(path, "This scenario has no `policy`. Give one here or at the top: inline, or as a path.");
    if (!tools) checker.report(path, "This scenario has no `tools`. List the agent's tool names here or at the top.");
    const read = policy && tools && readPolicy(policy, own.policy ? [...path, "policy"] : ["policy"], tools);
    const places = [
      [own.loaded, path] as const,
      ...own.steps.map(({ loaded }, at) => [loaded, [...path, "steps", at]] as const),
    ];
    for (const [loaded, place] of places) if (read) checkLoaded(loaded, read.policy, place, checker);
    return read && tools
      ? {
          name,
          ...read,
          tools,
          context,
          annotations,
          loaded: own.loaded ?? top?.loaded ?? {},
          steps,
          lines: steps.map((_, place) => locate([...path, "steps", place]).line),
        }
      : [];
  });
  if (checker.problems.length === 0) return scenarios;
  throw new InputError([...new Map(checker.problems.map((problem) => [formatProblem(problem), problem])).values()]);
}

function checkLoaded(loaded: unknown, policy: Policy, path: Path, checker: ShapeChecker): void {
  const names = loadedFactNames(policy);
  for (const name of Object.keys(isRecord(loaded) ? loaded : {}).filter((one) => !names.includes(one)))
    checker.report(
      [...path, "loaded", name],
      `The policy has no such fact with \`load: true\`. ${suggest(name, names)}`,
      true,
    );
}

function beside(file: string, written: string): string {
  return isAbsolute(written) ? written : join(dirname(file), written);
}

function readBeside(file: string, written: string): YamlDocument {
  const path = beside(file, written);
  return readYaml(readText(path), path);
}

function readStep(step: Record<string, unknown>, path: Path, checker: ShapeChecker): ScenarioStep | undefined {
  const kind = STEP_KINDS.find((key) => key in step);
  if (kind) return checker.check(STEP_SCHEMAS[kind], step, path);
  return checker.report(path, `This is not a step. ${suggest(Object.keys(step)[0] ?? "", STEP_KINDS)}`);
}
