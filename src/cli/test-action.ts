import { InputError } from "../documents/problems.ts";
import { printable } from "../printable.ts";
import { runScenarios, type ScenarioResult } from "../scenarios/run-scenarios.ts";

/** Prints each failure and the totals. Returns the exit code. An unusable file does not keep the others from running. */
export async function runTests(files: readonly string[]): Promise<number> {
  const results: ScenarioResult[] = [];
  let unusable = false;
  for (const file of files) {
    try {
      results.push(...(await runScenarios(file)));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      console.error(printable(error.message));
      unusable = true;
    }
  }
  const failures = results.flatMap(describeFailure);
  for (const failure of failures) console.log(printable(failure));
  console.log(`${results.length - failures.length} passed, ${failures.length} failed`);
  return unusable ? 2 : Number(failures.length > 0);
}

function describeFailure({ file, name, failure }: ScenarioResult): string[] {
  if (!failure) return [];
  const { line, step, subject, expected, actual, message, unmet = [] } = failure;
  const lines = [
    `FAIL ${file}:${line} ${name}`,
    `  step ${step}, ${subject}`,
    `    expected: ${JSON.stringify(expected)}`,
    `    actual:   ${JSON.stringify(actual)}`,
    ...(message ? [`    message:  ${message}`] : []),
    ...unmet.map((clauses) => `    unmet:    ${clauses}`),
  ];
  return [`${lines.join("\n")}\n`];
}
