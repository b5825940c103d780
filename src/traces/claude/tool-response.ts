import { asOutput, type Output } from "../../engine/read-output.ts";
import { isRecord } from "../../json.ts";

/** What one of Claude Code's own tools returned, for hooks and transcripts alike. One that goes on in the background has not succeeded. */
export function readToolResponse(response: Record<string, unknown>): Output {
  const structured = JSON.stringify(response);
  const isError = Boolean(response.backgroundTaskId || response.isAsync || response.interrupted);
  return asOutput({ text: textOf(response) ?? structured, structured, isError });
}

function textOf({ stdout, stderr, file }: Record<string, unknown>): string | undefined {
  if (typeof stdout === "string") return [stdout, stderr].filter(Boolean).join("\n");
  return isRecord(file) && typeof file.content === "string" ? file.content : undefined;
}

/** Claude Code has no event for a call that it denies, and only these words in place of its result. */
const DENIALS = [
  /^.* needs approval\./,
  /^Claude requested permissions to /,
  /^Permission (to use|for this) [\s\S]* denied/,
  /^PreToolUse:\S+ hook /,
  /^The user doesn't want to proceed with this tool use/,
];

/** Whether these words stand in place of the result of a call that Claude Code did not run. */
export function saysDenied(response: unknown): boolean {
  return typeof response === "string" && DENIALS.some((denial) => denial.test(response.slice(0, 10_000)));
}
