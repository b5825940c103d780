import { printable } from "../printable.ts";
import { describeSteps } from "./describe-calls.ts";
import { sum } from "./intervals.ts";
import type { EvalReport, ModeReport, Trial } from "./report.ts";

/** One suite for each mode, and one test for each trial. Only the last mode is judged, as for the exit code. */
export function formatJUnit({ modes }: EvalReport, name: string): string {
  const suites = modes.flatMap((report, index) =>
    suite(report, `${name} (${report.mode})`, index === modes.length - 1),
  );
  return ['<?xml version="1.0" encoding="UTF-8"?>', "<testsuites>", ...suites, "</testsuites>", ""].join("\n");
}

function suite({ cases, passed, errors }: ModeReport, name: string, judged: boolean): string[] {
  const missed = passed.of - passed.count;
  const counts = judged
    ? { failures: missed - errors, errors, skipped: 0 }
    : { failures: 0, errors: 0, skipped: missed };
  const time = seconds(cases.flatMap(({ trials }) => trials));
  const tests = cases.flatMap((each) =>
    each.trials.map((trial, index) => {
      const title = each.trials.length > 1 ? `${each.name} #${index + 1}` : each.name;
      const head = attributes({ classname: name, name: title, time: seconds([trial]) });
      return `    <testcase ${head}>${verdict(trial, judged)}</testcase>`;
    }),
  );
  return [`  <testsuite ${attributes({ name, tests: passed.of, ...counts, time })}>`, ...tests, "  </testsuite>"];
}

function verdict({ status, message = "", steps }: Trial, judged: boolean): string {
  if (status === "passed") return "";
  const tag = !judged ? "skipped" : status === "error" ? "error" : "failure";
  return `<${tag} ${attributes({ message })}>${escapeXml(describeSteps(steps).join("\n"))}</${tag}>`;
}

function seconds(trials: readonly Trial[]): string {
  return (sum(trials.map(({ durationMs }) => durationMs)) / 1000).toFixed(3);
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([key, value]) => `${key}="${escapeXml(String(value))}"`)
    .join(" ");
}

/** XML has no way to write most control characters, half a surrogate pair, U+FFFE or U+FFFF. */
function escapeXml(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);
}
