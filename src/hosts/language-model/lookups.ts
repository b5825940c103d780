import { outputText } from "../../json.ts";
import { asArgs } from "../../runtime/batch.ts";
import { foldLookups, isLookupId, type LookupCall } from "../../runtime/fold-lookups.ts";
import type { Advice, CanLookUp } from "../../runtime/mender.ts";
import type { RawCall, Request, StepTools } from "./types.ts";

type Prompt = Request["prompt"];
type Part = Exclude<Prompt[number]["content"], string>[number];
type Result = Extract<Part, { type: "tool-result" }>;

/** A lookup must be among the step's tools, and the application must leave the choice open. */
export function canLookUp(tools: StepTools, { tools: offered = [], toolChoice }: Request): CanLookUp {
  const isChosen = toolChoice?.type === "none" || toolChoice?.type === "tool";
  return (call) => !isChosen && offered.some(({ name }) => name === call.tool) && tools.canLookUp(call);
}

export function lookupPart({ id, tool, args }: LookupCall): RawCall {
  return { type: "tool-call", toolCallId: id, toolName: tool, input: JSON.stringify(args) };
}

/** The prompt with toolrail's lookups inside the refusals that they mend. */
export function withLookupsFolded(prompt: Prompt, advice: readonly Advice[]): Prompt {
  const parts = prompt.flatMap(({ content }): Part[] => (typeof content === "string" ? [] : content));
  if (advice.length === 0 && !parts.some((part) => part.type === "tool-call" && isLookupId(part.toolCallId)))
    return prompt;
  const inputs = new Map<string, unknown>();
  const answered = parts.flatMap((part) => {
    if (part.type === "tool-call") inputs.set(part.toolCallId, part.input);
    if (part.type !== "tool-result") return [];
    const { toolCallId: id, toolName: tool, output } = part;
    return [{ id, tool, args: asArgs(inputs.get(id)), ...readResult(output), part }];
  });
  const { leftOut, mended } = foldLookups(answered, advice);
  const results = new Map<Part, Part>();
  for (const [{ part }, { text, media }] of mended) {
    const output: Result["output"] =
      media.length > 0
        ? { type: "content", value: [{ type: "text", text }, ...media] }
        : { type: "error-text", value: text };
    results.set(part, { ...part, output });
  }
  return prompt.flatMap((message) => {
    if (typeof message.content === "string" || message.content.length === 0) return message;
    const content = message.content
      .filter((part) => !("toolCallId" in part && leftOut.has(part.toolCallId)))
      .map((part) => results.get(part) ?? part);
    return content.length === 0 ? [] : ({ ...message, content } as Prompt[number]);
  });
}

type Media = Extract<Result["output"], { type: "content" }>["value"];

function readResult(output: Result["output"]): { text: string; media: Media; isError: boolean } {
  if (output.type === "execution-denied") return { text: output.reason ?? "", media: [], isError: true };
  const isError = output.type.startsWith("error");
  if (output.type !== "content") return { text: outputText(output.value), media: [], isError };
  const text = output.value.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  return { text, media: output.value.filter((part) => part.type !== "text"), isError };
}
