import { formatProblem } from "../documents/problems.ts";
import { counted } from "../rules/words.ts";
import type { CheckFinding, CheckReport, ToolCoverage, ToolPath } from "./report.ts";

const MAX_COLUMN = 48;

/** A report for people, without its graph. */
export function reportText({ errors, warnings, hints, coverage, prompt, paths }: CheckReport): string {
  return [
    section("Coverage", coverageLines(coverage)),
    ...(prompt === undefined ? [] : [section("Prompt", prompt ? prompt.split("\n") : [])]),
    ...(paths === undefined ? [] : [section("Shortest paths", paths.flatMap(pathLines))]),
    ...errors.map((finding) => findingText("error", finding)),
    ...warnings.map((finding) => findingText("warning", finding)),
    ...hints.map((finding) => findingText("hint", finding)),
    `${counted(errors.length, "error")}, ${counted(warnings.length, "warning")}`,
  ].join("\n\n");
}

function section(title: string, lines: readonly string[]): string {
  return [`${title}:`, ...(lines.length > 0 ? lines : ["(none)"]).map((line) => line && `  ${line}`)].join("\n");
}

function coverageLines(coverage: readonly ToolCoverage[]): string[] {
  const width = Math.min(
    MAX_COLUMN,
    coverage.reduce((longest, { tool }) => Math.max(longest, tool.length), 0),
  );
  return coverage.map(({ tool, effect, rules, warnRules }) => {
    const ids = [...rules, ...warnRules.map((id) => `${id} (warn)`)].join(", ");
    return `${tool.padEnd(width)}  ${(effect === "unknown" ? "?" : effect).padEnd(5)}  ${ids || "-"}`;
  });
}

function pathLines({ tool, turns, needsLapse, rules }: ToolPath): string[] {
  const steps = turns?.flatMap((turn, index) => [
    ...(index > 0 ? ["(the user replies)"] : []),
    ...turn.map((calls) => calls.join(" + ")),
  ]);
  const path = `${steps?.join(" -> ") ?? "no path found"}${needsLapse ? ", once a `first` rule has lapsed" : ""}`;
  return [rules.length > 0 ? `${tool} (${rules.join(", ")})` : tool, `  ${path}`];
}

function findingText(severity: string, finding: CheckFinding): string {
  const links = finding.chain.map(({ rule, line, message }) => `  ${rule}${line ? ` (line ${line})` : ""}: ${message}`);
  return [formatProblem({ ...finding, path: [], message: `${severity}: ${finding.message}` }), ...links].join("\n");
}
