import type { Ending } from "../../engine/ending.ts";
import { asOutput } from "../../engine/read-output.ts";
import type { Args } from "../../expressions/expression.ts";
import { canonicalJson, isRecord } from "../../json.ts";
import type { ResultEvent } from "./hook-event.ts";

/** How a call came back. Only an output of the very call that was judged, and that is over, can be a success. */
export function readEnding(event: ResultEvent, judged: Args): Ending {
  const args = event.tool_input as Args;
  // A permission prompt or another hook may change a call. Some tools gain fields there, such as the user's answers.
  if (Object.keys(judged).some((name) => canonicalJson(judged[name]) !== canonicalJson(args[name])))
    return { thrown: new Error("The call was changed after it had been judged.") };
  if (event.hook_event_name === "PostToolUseFailure") return { output: String(event.error ?? ""), isError: true };
  const response = event.tool_response;
  if (event.tool_name.startsWith("mcp__") || !isRecord(response)) return { output: response };
  const structured = JSON.stringify(response);
  const isError = Boolean(response.backgroundTaskId || response.isAsync || response.interrupted);
  return { output: asOutput({ text: textOf(response) ?? structured, structured, isError }) };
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

/** Asked only of a call with no result: the hook that was to record one may have died. */
export function saysDenied(response: unknown): boolean {
  return typeof response === "string" && DENIALS.some((denial) => denial.test(response.slice(0, 10_000)));
}
