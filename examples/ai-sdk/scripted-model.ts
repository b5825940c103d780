import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

type Request = Parameters<MockLanguageModelV4["doGenerate"]>[0];
type Generated = Awaited<ReturnType<MockLanguageModelV4["doGenerate"]>>;

export interface ScriptedCall {
  tool: string;
  /** Text is sent as it is, so it can be broken JSON. */
  args?: object | string;
  id?: string;
}

/** An answer, a batch of calls, or a whole response. */
export type Reply =
  string | ScriptedCall[] | { text?: string; calls?: ScriptedCall[]; finish?: Generated["finishReason"]["unified"] };

const usage = {
  inputTokens: { total: 10, noCache: 10, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: 5, text: 5, reasoning: undefined },
};

/** A model that gives these replies in order, whatever it is asked. It keeps its `requests`. */
export function scriptedModel(
  script: Reply[] | ((request: Request) => Reply | Promise<Reply>),
  provider = "scripted",
): MockLanguageModelV4 & { requests: Request[] } {
  const requests: Request[] = [];
  const generate = async (request: Request) => {
    const number = requests.push(request);
    const reply = typeof script === "function" ? await script(request) : script[number - 1];
    if (reply === undefined) throw new Error(`The script has no reply to request ${number}.`);
    const whole = typeof reply === "string" ? { text: reply } : Array.isArray(reply) ? { calls: reply } : reply;
    const calls = (whole.calls ?? []).map(({ tool, args = {}, id }, position) => ({
      type: "tool-call" as const,
      toolCallId: id ?? `call_${number}_${position}`,
      toolName: tool,
      input: typeof args === "string" ? args : JSON.stringify(args),
    }));
    const unified = whole.finish ?? (calls.length > 0 ? "tool-calls" : "stop");
    return { text: whole.text ?? "", calls, finishReason: { unified, raw: undefined } };
  };
  const model = new MockLanguageModelV4({
    provider,
    doGenerate: async (request) => {
      const { text, calls, finishReason } = await generate(request);
      return {
        content: [...(text ? [{ type: "text" as const, text }] : []), ...calls],
        finishReason,
        usage,
        warnings: [],
      };
    },
    doStream: async (request) => {
      const { text, calls, finishReason } = await generate(request);
      const deltas = text.split(/(?<= )/).map((delta) => ({ type: "text-delta" as const, id: "text", delta }));
      const words = [{ type: "text-start" as const, id: "text" }, ...deltas, { type: "text-end" as const, id: "text" }];
      const chunks = [...(text ? words : []), ...calls, { type: "finish" as const, finishReason, usage }];
      return { stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }) };
    },
  });
  return Object.assign(model, { requests });
}
