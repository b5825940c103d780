import type { AgentOutputItem, ModelRequest, protocol, Tool } from "@openai/agents-core";
import { getToolCallDisplayName } from "@openai/agents-core/utils";
import { isRecord, parseJsonOrText } from "../../json.ts";
import { withLimitedDepthInText } from "../../nesting.ts";
import type { Policy } from "../../policy/policy.ts";
import { namesTool } from "../../policy/policy.ts";
import type { ResponseWithCalls } from "../../runtime/agent-run.ts";
import type { ModelCall } from "../../runtime/batch.ts";
import { readStop, type Stop } from "../../runtime/stop-reason.ts";
import { parseArgs, toolName } from "./tool-args.ts";

export interface ReadResponse extends ResponseWithCalls {
  readonly output: AgentOutputItem[];
  /** Calls that can't run whatever the policy says, with the reason, by id. */
  readonly faults: ReadonlyMap<string, string>;
}

export interface Offer {
  readonly policy: Policy;
  readonly tools: readonly Tool[];
  readonly request: ModelRequest;
}

export function readResponse(output: readonly AgentOutputItem[], stop: Stop, offer: Offer): ReadResponse {
  const faults = new Map<string, string>();
  const calls = new Map<string, ModelCall>();
  const handoffs = new Set(offer.request.handoffs.map(({ toolName }) => toolName));
  let handsOff = false;
  const runnable = output.map((given): AgentOutputItem => {
    if (given.type !== "function_call") return given;
    const item = { ...given, arguments: withLimitedDepthInText(given.arguments) };
    const [id, name] = [item.callId, getToolCallDisplayName(item) ?? item.name];
    const written = parseJsonOrText(item.arguments);
    if (handoffs.has(name)) {
      // The SDK follows a response's first handoff, and drops the others.
      const args = isRecord(written) ? written : {};
      if (!handsOff && namesTool(offer.policy, name)) calls.set(id, { id, tool: name, args, malformed: false });
      handsOff = true;
      return item;
    }
    const tool = offer.tools.findLast((each) => each.type === "function" && toolName(each) === name);
    const malformed = !isRecord(written);
    if (malformed) faults.set(id, `${name} was not run: its arguments were not a JSON object. Make the call again.`);
    else if (!tool) faults.set(id, `${name} was not run: this agent does not have that tool now.`);
    const args = malformed ? {} : tool?.type === "function" ? parseArgs(tool, item.arguments).args : written;
    if (!calls.has(id)) calls.set(id, { id, tool: name, args, malformed });
    // The SDK would ask a person about arguments that it can't read.
    return malformed ? { ...item, arguments: "{}" } : item;
  });
  const text = textOf(output);
  const isPaused = stop === "paused" && calls.size === 0;
  return {
    text,
    calls: [...calls.values()],
    stop: stop === "done" && output.some((item) => isModelWritten(item) && isIncomplete(item)) ? "length" : stop,
    isNoAnswer: handsOff || isPaused || hasWorkLeft(output, text),
    // The SDK would take any text as the final output. With none, it asks the model again.
    output: isPaused ? runnable.filter(({ type }) => type !== "message") : runnable,
    faults,
  };
}

export function textOf(output: readonly AgentOutputItem[]): string {
  return contentOf(output)
    .map((part) => (part.type === "output_text" ? part.text : ""))
    .join("");
}

/** Reads a provider's whole response, or one of its stream's chunks. */
export function stopIn(raw: unknown): Stop {
  const stop = readStop(raw, Object(raw).response);
  return stop === "done" && isIncomplete(raw) ? "length" : stop;
}

function isIncomplete(value: unknown): boolean {
  return Object(value).status === "incomplete";
}

function contentOf(output: readonly AgentOutputItem[]): protocol.AssistantContent[] {
  return output.flatMap((item) => ("role" in item && item.role === "assistant" ? item.content : []));
}

function isModelWritten({ type }: AgentOutputItem): boolean {
  return type === "function_call" || type === "message";
}

/** Whether the SDK will act on the response, or raise the model's refusal, rather than take it as the answer. */
function hasWorkLeft(output: readonly AgentOutputItem[], text: string): boolean {
  const content = contentOf(output);
  if (text === "" && content.some(({ type }) => type !== "output_text")) return true;
  const answered = new Set(output.flatMap((item) => (item.type === "shell_call_output" ? item.callId : [])));
  return output.some((item) => {
    if (item.type === "computer_call" || item.type === "apply_patch_call") return true;
    if (item.type === "shell_call") return !answered.has(item.callId);
    if (item.providerData?.type === "mcp_approval_request") return true;
    return content.length === 0 && item.type !== "reasoning" && !isModelWritten(item);
  });
}
