import { ToolFailure } from "toolrail";
import { scriptedModel } from "../../examples/ai-sdk/scripted-model.ts";
import type { Stage } from "./host.ts";

// For the hosts that call a model through the AI SDK's interface.

/** `unflagged` holds the calls whose results the framework gives no error flag. */
export function modelFor(stage: Stage, unflagged = new Set<string>()) {
  return scriptedModel(async ({ prompt, tools = [], toolChoice }) => {
    const parts = prompt.flatMap(({ content }) =>
      typeof content === "string" ? [{ type: "text", text: content }] : content,
    );
    const results = parts
      .filter(({ type }) => type === "tool-result")
      .map(({ toolCallId, output }) => ({
        id: toolCallId,
        text: output.value?.content?.[0].text ?? output.value ?? output.reason ?? "",
        isError: unflagged.has(toolCallId) ? undefined : output.type !== "text",
      }));
    const step = await stage.model({
      offered: toolChoice?.type === "none" ? [] : tools.map(({ name }) => name),
      forced: toolChoice?.type === "tool" ? toolChoice.toolName : null,
      results,
      text: [...parts, ...results].map(({ text }) => text ?? "").join("\n"),
    });
    const broken = step.malformed ? [{ tool: stage.tools[0], args: '{"query": ' }] : [];
    return { text: step.text, calls: [...step.calls, ...broken], finish: step.truncated ? "length" : undefined };
  });
}

export const executeFor = (stage: Stage, name: string) => async (args) => {
  const { kind, text } = stage.execute(name, args);
  if (kind === "returns") return text;
  if (kind === "errors") return { content: [{ type: "text", text }], isError: true };
  throw kind === "fails" ? new ToolFailure(text) : new Error(text);
};
