import { formatProblem, type Problem } from "../documents/problems.ts";
import { describeTools } from "../policy/describe-tools.ts";
import { findUnknownNames } from "../policy/find-unknown-names.ts";
import { compiled, type Policy } from "../policy/policy.ts";
import { findCoverage } from "./coverage.ts";
import { DeadEnds } from "./dead-ends.ts";
import { findUnusedNames } from "./facts.ts";
import { findQuotasThatRunOut, findToolsNeverPicked } from "./likely-mistakes.ts";
import { mermaid } from "./mermaid.ts";
import { callsAsTools, findUnusedCalls } from "./named-calls.ts";
import type { Subject } from "./policy-constraints.ts";
import type { CheckFinding, CheckReport } from "./report.ts";
import { shortestPaths } from "./shortest-paths.ts";
import { findUnmended } from "./unmended.ts";

export interface CheckOptions {
  /** The agent's tools: names, a framework's tools or a provider's definitions, as a list or a map by name. */
  readonly tools: readonly unknown[] | Readonly<Record<string, unknown>>;
  /** Adds `prompt` and `paths` to the report. */
  readonly explain?: boolean;
  /** Adds `graph` to the report. */
  readonly graph?: boolean;
}

/** Finds names that the agent lacks, tools that can never run, turns that can never finish and writes with no rule. It runs no tool. */
export function check(policy: Policy, options: CheckOptions): CheckReport {
  const inner = compiled(policy);
  const infos = describeTools(options?.tools);
  const names = [...infos.map(({ name }) => name), ...(inner.think ? [inner.think.tool] : [])];
  const subject: Subject = {
    policy: inner,
    tools: [...new Set([...names, ...callsAsTools(inner, names)])].filter(Boolean),
    rules: inner.rules.filter(({ mode }) => mode === "enforce"),
  };
  const { errors, warnings } = new DeadEnds(subject);
  const dead = errors.flatMap(({ code, tools }) => (code === "never-runs" ? tools : []));
  const { coverage, warnings: uncovered } = findCoverage(inner, infos);
  return {
    errors: [...findUnknownNames(policy, infos).map(unknownName), ...errors],
    hints: findUnmended(subject, infos),
    warnings: [
      ...warnings,
      ...findQuotasThatRunOut(subject),
      ...findToolsNeverPicked(subject),
      ...uncovered,
      ...findUnusedCalls(inner),
      ...findUnusedNames(inner),
    ],
    coverage,
    ...(options.explain && { prompt: policy.prompt, paths: shortestPaths(subject) }),
    ...(options.graph && { graph: mermaid(subject, dead) }),
  };
}

function unknownName({ path, message, ...place }: Problem): CheckFinding {
  return { code: "unknown-name", message: formatProblem({ path, message }), tools: [], ...place, chain: [] };
}
