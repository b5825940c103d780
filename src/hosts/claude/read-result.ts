import type { Ending } from "../../engine/ending.ts";
import type { Args } from "../../expressions/expression.ts";
import { canonicalJson, isRecord } from "../../json.ts";
import { readToolResponse } from "../../traces/claude/tool-response.ts";
import type { ResultEvent } from "./hook-event.ts";

/** How a call came back. Only an output of the very call that was judged, and that is over, can be a success. */
export function readEnding(event: ResultEvent, judged: Args): Ending {
  const args = event.tool_input as Args;
  // A permission prompt or another hook may change a call. Some tools gain fields there, such as the user's answers.
  if (Object.keys(judged).some((name) => canonicalJson(judged[name]) !== canonicalJson(args[name])))
    return { thrown: new Error("The call was changed after it had been judged.") };
  if (event.hook_event_name === "PostToolUseFailure") return { output: String(event.error ?? ""), isError: true };
  const response = event.tool_response;
  return { output: event.tool_name.startsWith("mcp__") || !isRecord(response) ? response : readToolResponse(response) };
}
