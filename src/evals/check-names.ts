import { suggest } from "../documents/nearest.ts";
import { InputError, type Path, type Problem } from "../documents/problems.ts";
import { matchesGlob } from "../expressions/tool-set.ts";
import { describeTools, type ToolInfo } from "../policy/describe-tools.ts";
import { compiled, type Policy } from "../policy/policy.ts";
import { type CallPattern, type EvalCase, type Expectation, nameOf, patternsOf, toolOf } from "./cases.ts";
import { callsOf, type ModeReport } from "./report.ts";

/** A misspelt name would fail every trial or, under `never`, pass them all. Each fault is reported at its first use. */
export function checkNames(cases: readonly EvalCase[], policy: Policy, tools: unknown): void {
  const known = tools === undefined ? undefined : describeTools(tools);
  const problems = new Map<string, Problem>();
  for (const evalCase of cases) {
    const report = (path: Path, message: string | undefined): void => {
      if (message === undefined || problems.has(message)) return;
      problems.set(message, { path: [`case "${nameOf(evalCase)}": expect`, ...path], message });
    };
    for (const [path, pattern] of patternsIn(evalCase.expect)) {
      if (toolOf(pattern) === policy.thinkTool?.name) report(path, "The think tool is ignored, so leave it out.");
      // A model can attempt a tool that does not exist, but a case that expects so is more likely misspelt.
      else if (known) report(path, faultInPattern(pattern, known));
    }
    for (const entry of known ? (evalCase.results ?? []) : []) {
      const message = "tool" in entry ? faultInPattern(entry, known ?? []) : undefined;
      if (message !== undefined) problems.set(message, { path: [`case "${nameOf(evalCase)}": results`], message });
    }
    report(["signal"], faultInSignal(evalCase.expect.signal, policy));
  }
  if (problems.size > 0) throw new InputError([...problems.values()]);
}

/** Without the agent's tools, a name is known to be right only if the policy has it or the model used it. */
export function unverifiedTools(cases: readonly EvalCase[], policy: Policy, modes: readonly ModeReport[]): string[] {
  const trials = modes.flatMap((mode) => mode.cases).flatMap((each) => each.trials);
  const seen = new Set([
    ...trials.flatMap((trial) => callsOf(trial.steps)).map((call) => call.tool),
    ...compiled(policy).mentions.flatMap((mention) => mention.tools?.toolPatterns ?? []),
  ]);
  const banned = cases.flatMap(({ expect }) => [expect.never, expect.attempted?.never].flatMap(patternsOf));
  return [...new Set(banned.map(toolOf))].filter((name) => ![...seen].some((tool) => matchesGlob(name, tool)));
}

function* patternsIn(expect: Expectation): Generator<[Path, CallPattern]> {
  for (const [base, expected] of [[[], expect] as const, [["attempted"], expect.attempted ?? {}] as const]) {
    for (const key of ["first", "sequence", "never"] as const) {
      for (const pattern of [expected[key] ?? []].flat(2)) yield [[...base, key], pattern];
    }
  }
  for (const claim of expect.claims ?? []) yield [["claims"], claim];
}

function faultInPattern(pattern: CallPattern, tools: readonly ToolInfo[]): string | undefined {
  const name = toolOf(pattern);
  const matches = tools.filter((tool) => matchesGlob(name, tool.name));
  const names = tools.map((tool) => tool.name);
  if (matches.length === 0) return `The agent has no tool "${name}". ${suggest(name, names)}`;
  if (typeof pattern === "string" || matches.some((tool) => !tool.args)) return undefined;
  const taken = matches.flatMap((tool) => tool.args ?? []);
  const stray = Object.keys(pattern.args ?? {}).find((argument) => !taken.includes(argument));
  return stray && `${name} has no argument "${stray}". ${suggest(stray, taken)}`;
}

function faultInSignal(signal: string | null | undefined, policy: Policy): string | undefined {
  if (signal === undefined) return undefined;
  const values = compiled(policy).finish.signal?.values;
  if (!values) return "A signal is read by the policy's finish.signal, and there is none.";
  if (signal === null || values.some((value) => value.toUpperCase() === signal.toUpperCase())) return undefined;
  return `"${signal}" is not a value of finish.signal. ${suggest(signal, values)}`;
}
