import type { RecordedResult } from "../recorded-events.ts";
import type { Transcript } from "../transcript.ts";
import type { Fields } from "./message-format.ts";
import { readContent, readResult } from "./read-result.ts";

const CALL = /^(\w+)_call$/;
const RESULT = /_call_(?:output|result)$/;
const OTHER = /^(?:reasoning|item_reference|compaction|tool_search_output|mcp_list_tools|mcp_approval_\w+)$/;

/** An item of the Responses API that is not a message. The Agents SDK's history is the same in camel case. */
export function isResponsesItem({ type }: Fields): boolean {
  return typeof type === "string" && (CALL.test(type) || RESULT.test(type) || OTHER.test(type));
}

export function readResponsesItem(item: Fields, into: Transcript): void {
  const type = String(item.type);
  const id = item.call_id ?? item.callId;
  if (RESULT.test(type)) {
    into.result(id, item.name, readContent(item.output, item.status === "failed" || item.status === "incomplete"));
    return;
  }
  const kind = CALL.exec(type)?.[1];
  if (kind === undefined) return;
  const args = item.arguments ?? item.input ?? item.action ?? item.operation;
  if (kind === "function" || kind === "custom_tool") into.call(id, item.name, args);
  else into.call(id, item.name ?? kind, args, id ? undefined : hostedResult(item));
}

/** A tool that the provider runs has no call id, and its result is in the same item. */
function hostedResult(item: Fields): RecordedResult | undefined {
  if (item.error || item.status === "failed") return readResult(item.error, true);
  if (item.status !== "completed" && (item.output ?? undefined) === undefined) return undefined;
  return readContent(item.output ?? item.outputs ?? item.results);
}
