import type { AgentRun, ResponseWithCalls } from "../../runtime/agent-run.ts";
import type { ModelPort, SteeredRequest } from "../../runtime/model-port.ts";
import { unstreamed } from "../../runtime/model-turn.ts";
import { readStop } from "../../runtime/stop-reason.ts";
import { canLookUp, lookupPart, withLookupsFolded } from "./lookups.ts";
import { isOwnCall, markWaiting, readCall, withUniqueIds } from "./read-calls.ts";
import { inspectRequest, steerRequest } from "./steer-request.ts";
import type { Finish, Generated, Model, RawCall, Request, StepTools, Streamed, StreamPart, Usage } from "./types.ts";
import { addUsage, NO_USAGE } from "./usage.ts";

const STOP: Finish = { unified: "stop", raw: undefined };
const CALLS: Finish = { unified: "tool-calls", raw: undefined };

/** Either toolrail's own lookups, which take the model's place for this step, or the request to go on with. */
async function mend(run: AgentRun, tools: StepTools, request: Request): Promise<[RawCall[], Request]> {
  const { lookups, advice } = await run.mend(canLookUp(tools, request));
  return [
    lookups.map(lookupPart),
    { ...request, prompt: withLookupsFolded(request.prompt, advice, tools.hasMiddleware) },
  ];
}

/** One step of the model: steers the request, judges calls, and retries answers. */
export async function generateStep(run: AgentRun, tools: StepTools, model: Model, given: Request): Promise<Generated> {
  const [lookups, request] = await mend(run, tools, given);
  if (lookups.length > 0) return { content: lookups, finishReason: CALLS, usage: NO_USAGE, warnings: [] };
  let usage = NO_USAGE;
  async function send(steered: SteeredRequest): Promise<ResponseWithCalls & { result: Generated }> {
    const generated = await model.doGenerate(steerRequest(request, steered));
    usage = addUsage(usage, generated.usage);
    const content = withUniqueIds(withoutBrokenText(generated.content, steered, generated.finishReason));
    const text = generated.structuredOutputText ?? textOf(content);
    const reading = await read(tools, text, content, generated.finishReason);
    return { ...reading, result: { ...generated, content, usage } };
  }
  const response = await unstreamed(
    run.respond<never, ResponseWithCalls & { result: Generated }>({ ...portOf(tools, model, request), send }),
  );
  if (typeof response !== "string") return { ...response.result, content: markWaiting(run, response.result.content) };
  return { content: [{ type: "text", text: response }], finishReason: STOP, usage, warnings: [] };
}

/** The same, streamed. `isUnseen`: the framework shows nothing of the stream until it has ended. */
export async function streamStep(
  run: AgentRun,
  tools: StepTools,
  model: Model,
  given: Request,
  isUnseen = false,
): Promise<Streamed> {
  const [lookups, request] = await mend(run, tools, given);
  if (lookups.length > 0) return streamOf([...lookups, { type: "finish", finishReason: CALLS, usage: NO_USAGE }]);
  let usage: Usage = NO_USAGE;
  let opened: Streamed | undefined;
  let hasStarted = false;

  /** Yields nothing once the model has answered the request, then the parts that need not wait. */
  async function* send(
    steered: SteeredRequest,
  ): AsyncGenerator<StreamPart | undefined, ResponseWithCalls & { held: StreamPart[] }> {
    opened = await model.doStream(steerRequest(request, steered));
    yield undefined;
    const held: StreamPart[] = [];
    let [text, isShown, finish]: [string, boolean, Finish?] = ["", false];
    for await (let part of opened.stream as unknown as AsyncIterable<StreamPart>) {
      if (part.type === "text-delta") text += part.delta;
      if (part.type === "finish") {
        [finish, usage] = [asFinish(part.finishReason), addUsage(usage, part.usage)];
        part = { ...part, finishReason: finish, usage };
      }
      if (part.type === "stream-start") {
        if (!hasStarted) yield part;
        hasStarted = true;
      } else if (part.type === "ping") yield part;
      else if (steered.hold || isUnseen || held.length > 0 || isOwnCall(part) || part.type === "finish")
        held.push(part);
      else {
        isShown ||= text.trim() !== "" || part.type === "tool-input-start";
        yield part;
      }
    }
    const parts = withUniqueIds(held);
    const reading = await read(tools, text, parts, finish);
    return { ...reading, isShown, held: withoutBrokenText(parts, steered, finish) };
  }

  async function* parts(): AsyncGenerator<StreamPart | undefined> {
    const response = yield* run.respond({ ...portOf(tools, model, request), send });
    yield* typeof response === "string" ? reportParts(response) : markWaiting(run, response.held);
  }
  const source = parts();
  // An error in opening the stream is thrown from here, where the SDK retries it.
  const first = await source.next();
  const output = new ReadableStream<StreamPart>({
    start: (controller) => void (first.value && controller.enqueue(first.value)),
    async pull(controller) {
      try {
        let next = await source.next();
        while (!next.done && next.value === undefined) next = await source.next();
        if (next.value) controller.enqueue(next.value);
        else controller.close();
      } catch (error) {
        if (request.abortSignal?.aborted) throw error;
        controller.enqueue({ type: "error", error });
        controller.enqueue({ type: "finish", finishReason: { unified: "error", raw: undefined }, usage });
        controller.close();
      }
    },
    cancel: async () => void (await source.return(undefined)),
  });
  return { ...opened, stream: output };
}

/** Mastra still takes models of the interface's version 2, whose reason is one word. */
function asFinish(reason: Finish | Finish["unified"]): Finish {
  return typeof reason === "string" ? { unified: reason, raw: undefined } : reason;
}

export function streamOf(parts: readonly StreamPart[]): Streamed {
  const stream = new ReadableStream<StreamPart>({
    start(controller) {
      for (const part of parts) controller.enqueue(part);
      controller.close();
    },
  });
  return { stream };
}

function portOf(tools: StepTools, model: Model, request: Request): Omit<ModelPort<never, ResponseWithCalls>, "send"> {
  const ask = async (text: string): Promise<string> => {
    const { abortSignal, headers } = request;
    const prompt: Request["prompt"] = [{ role: "user", content: [{ type: "text", text }] }];
    return textOf((await model.doGenerate({ prompt, abortSignal, headers })).content);
  };
  return { ...inspectRequest(model, request), model, repairs: tools.repairs, ask };
}

async function read(
  tools: StepTools,
  text: string,
  parts: readonly { type: string }[],
  finish: Finish | undefined,
): Promise<ResponseWithCalls> {
  const calls = await Promise.all(parts.filter(isOwnCall).map((call) => readCall(call, tools)));
  const stop = readStop(finish);
  const reason = finish?.unified ?? "error";
  const isNoAnswer =
    // Gemini's malformed call is an error to the SDK, but the model can be asked again.
    (reason === "error" && stop !== "malformed") ||
    reason === "interrupted" ||
    stop === "paused" ||
    // The provider's own tools are still at work, or wait for approval.
    (reason === "tool-calls" && calls.length === 0 && text === "") ||
    parts.some(({ type }) => type === "tool-approval-request");
  return { text, calls, stop, isNoAnswer };
}

/** The text of a response that broke off has not been accepted. */
function withoutBrokenText<Part extends { type: string }>(
  parts: Part[],
  { hold }: SteeredRequest,
  finish: Finish | undefined,
): Part[] {
  const isBroken = !finish || finish.unified === "error" || finish.unified === "interrupted";
  return hold && isBroken ? parts.filter(({ type }) => !type.startsWith("text")) : parts;
}

function textOf(content: Generated["content"]): string {
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

function reportParts(report: string): StreamPart[] {
  const id = "report";
  return [
    { type: "text-start", id },
    { type: "text-delta", id, delta: report },
    { type: "text-end", id },
    { type: "finish", finishReason: STOP, usage: NO_USAGE },
  ];
}
