import { describeError } from "../audit/report/wording.ts";
import { learn } from "../learn/learn.ts";
import { policyText } from "../learn/write-policy.ts";
import { printable } from "../printable.ts";
import { sourcesOf } from "./trace-sources.ts";

/** Returns the exit code. */
export async function learnAction(files: readonly string[], only: string | undefined): Promise<number> {
  const learned = await learn(sourcesOf(files), only);
  const { problem, errors } = learned;
  if (!problem) process.stdout.write(policyText(learned));
  for (const error of errors) console.error(printable(describeError(error)));
  if (problem) console.error(printable(problem));
  return problem || errors.length > 0 ? 2 : 0;
}
