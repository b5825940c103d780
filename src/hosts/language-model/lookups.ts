import { outputText } from "../../json.ts";
import { asArgs } from "../../runtime/batch.ts";
import { foldLookups, isLookupId, type LookupCall, replacedParts } from "../../runtime/fold-lookups.ts";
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

/** Whether toolrail made this step of the framework's loop, and not the model. */
export function isLookupStep(
  step: { readonly toolCalls: readonly { readonly toolCallId?: string }[] } | undefined,
): boolean {
  return isLookupId(step?.toolCalls[0]?.toolCallId);
}

/** A provider's model is an instance of its class. `wrapLanguageModel` makes a plain object, and a function may too. */
export function mayHaveMiddleware(model: unknown): boolean {
  return [Object, Function, Array].includes(Object(model).constructor);
}

/** The prompt with toolrail's lookups inside the refusals that they mend, or beside them. */
export function withLookupsFolded(prompt: Prompt, advice: readonly Advice[], keepsNames: boolean): Prompt {
  if (advice.length === 0 && !prompt.some(hasLookup)) return prompt;
  const parts = prompt.flatMap(({ content }): Part[] => (typeof content === "string" ? [] : content));
  const calls = new Map<string, Extract<Part, { type: "tool-call" }>>();
  const answered = parts.flatMap((part) => {
    if (part.type === "tool-call") calls.set(part.toolCallId, part);
    if (part.type !== "tool-result") return [];
    const { toolCallId: id, toolName: tool, output } = part;
    const call = calls.get(id);
    return call ? [{ id, tool, args: asArgs(call.input), ...readResult(output), call, result: part }] : [];
  });
  const folded = foldLookups(answered, advice, keepsNames);
  const replaced = replacedParts(folded, ({ result }, text, media): Part => {
    const output: Result["output"] =
      media.length > 0
        ? { type: "content", value: [{ type: "text", text }, ...media] }
        : { type: "error-text", value: text };
    return { ...result, output };
  });
  return prompt.flatMap((message) => {
    if (typeof message.content === "string" || message.content.length === 0) return message;
    const content = message.content
      .filter((part) => !("toolCallId" in part && folded.leftOut.has(part.toolCallId)))
      .flatMap((part) => replaced.get(part) ?? part);
    return content.length === 0 ? [] : ({ ...message, content } as Prompt[number]);
  });
}

function hasLookup({ role, content }: Prompt[number]): boolean {
  return role === "assistant" && content.some((part) => part.type === "tool-call" && isLookupId(part.toolCallId));
}

type Media = Extract<Result["output"], { type: "content" }>["value"];

function readResult(output: Result["output"]): { text: string; media: Media; isError: boolean } {
  if (output.type === "execution-denied") return { text: output.reason ?? "", media: [], isError: true };
  const isError = output.type.startsWith("error");
  if (output.type !== "content") return { text: outputText(output.value), media: [], isError };
  const text = output.value.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  return { text, media: output.value.filter((part) => part.type !== "text"), isError };
}
