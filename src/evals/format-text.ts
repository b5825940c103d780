import { printable } from "../printable.ts";
import { describeSteps } from "./describe-calls.ts";
import type { CaseReport, Estimate, EvalMode, EvalReport, ModeReport, Rate } from "./report.ts";

export const MODE_TITLES: Record<EvalMode, string> = { none: "no policy", prompt: "prompt only", enforced: "enforced" };

/** Each case, then the failures of the last mode with their steps, then the modes side by side. */
export function formatText({ modes, unverifiedTools }: EvalReport): string {
  const sections = [
    caseTable(modes),
    ...modes.slice(-1).flatMap(({ mode, cases }) => cases.map((each) => failure(mode, each))),
    summaryTable(modes),
    unverifiedTools.map(
      (tool) => `No trial attempted "${tool}", listed under never. Export tools from the agent to check its spelling.`,
    ),
  ];
  const blocks = sections.filter((lines) => lines.length > 0).map((lines) => lines.join("\n"));
  return `${printable(blocks.join("\n\n"))}\n`;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function caseTable(modes: readonly ModeReport[]): string[] {
  const cells = ({ passed, refusals, steps, tokens }: CaseReport): string[] => [
    `${passed.count}/${passed.of}`,
    decimal(refusals),
    decimal(steps),
    tokens?.toFixed(0) ?? "-",
  ];
  const rows = modes[0]?.cases.map(({ name }, index) => [
    ...modes.flatMap(({ cases }) => cases.slice(index, index + 1).flatMap(cells)),
    oneLine(name),
  ]);
  const titles = modes.flatMap(({ mode }) => [MODE_TITLES[mode], "", "", ""]);
  const heads = [...modes.flatMap(() => ["passed", "refusals", "steps", "tokens"]), "case"];
  return table([titles, heads, ...(rows ?? [])]);
}

function failure(mode: EvalMode, { name, passed, trials }: CaseReport): string[] {
  const trial = trials.find(({ status }) => status !== "passed");
  if (!trial) return [];
  const often = passed.of > 1 ? `, ${passed.of - passed.count} of ${passed.of} trials` : "";
  return [
    `${trial.status === "error" ? "ERROR" : "FAILED"} ${oneLine(name)} (${MODE_TITLES[mode]}${often})`,
    `  ${oneLine(trial.message ?? "")}`,
    ...describeSteps(trial.steps).map((line) => `    ${oneLine(line)}`),
  ];
}

function summaryTable(modes: readonly ModeReport[]): string[] {
  const row = (label: string, cell: (report: ModeReport) => string | number): string[] => [
    label,
    ...modes.map((report) => String(cell(report))),
  ];
  return table([
    row("(95% intervals)", ({ mode }) => MODE_TITLES[mode]),
    row("passed", ({ passed }) => formatRate(passed)),
    row("passed within the policy", ({ passedWithinPolicy }) => formatRate(passedWithinPolicy)),
    row("broke the policy", ({ brokePolicy }) => formatRate(brokePolicy)),
    row("forbidden calls that ran", ({ forbiddenCalls }) => forbiddenCalls),
    row("forbidden answers given", ({ forbiddenAnswers }) => forbiddenAnswers),
    row("false claims", ({ falseClaims }) => falseClaims ?? "-"),
    row("refusals", ({ refusals }) => refusals),
    row("fixes made at once", ({ fixesMade }) => (fixesMade ? formatRate(fixesMade) : "-")),
    row("errors", ({ errors }) => errors),
    row("steps a trial", ({ steps }) => formatMean(steps, 1)),
    row("tokens a trial", ({ tokens }) => (tokens ? formatMean(tokens, 0) : "-")),
  ]);
}

export function formatRate({ count, of, value, low, high }: Rate): string {
  // 199 of 200 must not read as 100%, nor 1 of 500 as 0%.
  const percent = (share: number): number =>
    share === 0 || share === 1 ? share * 100 : Math.min(99, Math.max(1, Math.round(share * 100)));
  return `${count}/${of}, ${percent(value)}% (${percent(low)}-${percent(high)})`;
}

function formatMean({ value, low, high }: Estimate, digits: number): string {
  return `${value.toFixed(digits)}${low === high ? "" : ` (${low.toFixed(digits)}-${high.toFixed(digits)})`}`;
}

function decimal(value: number): string {
  return String(Number(value.toFixed(1)));
}

function table(rows: readonly (readonly string[])[]): string[] {
  const widths = rows.at(-1)?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}
