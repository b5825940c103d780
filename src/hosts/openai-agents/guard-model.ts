import {
  assistant,
  type Model,
  type ModelRequest,
  type ModelResponse,
  type StreamEvent,
  type Tool,
  Usage,
} from "@openai/agents-core";
import { type Attempt, type ModelPort, type Reading, respond, resultOf } from "../../runtime/model-turn.ts";
import { type ReadResponse, readResponse, saysCutOff, textOf } from "./read-response.ts";
import { inspectRequest, resolveModel, steerRequest } from "./steer-request.ts";
import type { AnyAgent, Team } from "./team.ts";

type Read = ReadResponse & Reading;
type Done = Extract<StreamEvent, { type: "response_done" }>;

/** Stands between the runner and an agent's model: steers each request, judges calls, and retries answers. */
export function guardModel(team: Team, agent: AnyAgent, offered: () => readonly Tool[]): Model {
  let lastModel: Model | undefined;

  /** `call` makes one steered request. The result is the response to keep, or a terminal tool's report. */
  async function* step<Event, Response extends Read>(
    given: ModelRequest,
    call: (model: Model, request: ModelRequest, hold: boolean, read: Reader) => AsyncGenerator<Event, Response>,
  ): AsyncGenerator<Event, Response | string> {
    const { run, runner } = team.bound;
    await team.settle();
    const [model, request] = await resolveModel(agent, runner, given);
    lastModel = model;
    const read: Reader = (output, cutOff) =>
      readResponse(output, cutOff, { policy: team.policy, tools: offered(), request });
    const send = (attempt: Attempt): AsyncGenerator<Event, Response> =>
      call(model, steerRequest(request, attempt, run.boundPolicy), attempt.hold, read);
    const response = yield* respond(run, { ...portOf(model, request), send });
    if (typeof response === "string") return response;
    for (const [id, fault] of response.faults) await run.batch.decline(id, fault);
    for (const { tool } of run.batch.waiting) {
      if (!request.handoffs.some(({ toolName }) => toolName === tool)) continue;
      const refusal = `${tool} was not run. It needs a person's approval, and nobody can be asked about a handoff. Do not retry. Tell the user.`;
      await run.batch.decline(run.batch.idOf(tool) ?? "", refusal);
    }
    return response;
  }

  return {
    getRetryAdvice: (question) => lastModel?.getRetryAdvice?.(question),

    async getResponse(given) {
      const usages: Usage[] = [];
      // biome-ignore lint/correctness/useYield: nothing is streamed
      const steps = step<never, Read & { raw: ModelResponse }>(given, async function* (model, request, _hold, read) {
        const raw = await model.getResponse(request);
        usages.push(raw.usage);
        return { ...read(raw.output, saysCutOff(raw.providerData)), isShown: false, raw };
      });
      const response = await resultOf(steps);
      if (typeof response === "string") return { output: [assistant(response)], usage: new Usage() };
      return { ...response.raw, output: response.output, usage: total(usages) };
    },

    async *getStreamedResponse(given) {
      const usages: Usage[] = [];
      const response = yield* step(given, async function* (model, request, hold, read) {
        const held: StreamEvent[] = [];
        let [isShown, cutOff, done]: [boolean, boolean, Done?] = [false, false];
        for await (const event of model.getStreamedResponse(request)) {
          if (event.type === "model") cutOff ||= saysCutOff(event.event);
          if (event.type === "response_done") done = event;
          if (hold || done) held.push(event);
          else {
            isShown ||= event.type === "output_text_delta" && event.delta.trim() !== "";
            yield event;
          }
        }
        if (!done) throw new Error("The model's stream ended without a response.");
        usages.push(new Usage(done.response.usage));
        return { ...read(done.response.output, cutOff || saysCutOff(done.response.providerData)), isShown, held };
      });
      if (typeof response === "string") return yield* reportEvents(response);
      const kept = { output: response.output, ...(usages.length > 1 && { usage: total(usages) }) };
      for (const event of response.held) {
        yield event.type === "response_done" ? ({ ...event, response: { ...event.response, ...kept } } as Done) : event;
      }
    },
  };
}

type Reader = (output: ModelResponse["output"], cutOff: boolean) => ReadResponse;

function portOf(model: Model, request: ModelRequest): Omit<ModelPort<never, Reading>, "send"> {
  const ask = async (input: string): Promise<string> => {
    const {
      tracing,
      signal,
      modelSettings: { store },
    } = request;
    const plain = {
      input,
      tracing,
      signal,
      modelSettings: { store },
      tools: [],
      handoffs: [],
      outputType: "text" as const,
    };
    return textOf((await model.getResponse(plain)).output);
  };
  return { ...inspectRequest(model, request), repairs: false, ask };
}

/** A rejected answer is paid for too. */
function total(usages: readonly Usage[]): Usage {
  const [only] = usages;
  if (only && usages.length === 1) return only;
  const sum = new Usage();
  for (const usage of usages) sum.add(usage);
  return sum;
}

function reportEvents(report: string): StreamEvent[] {
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  return [
    { type: "output_text_delta", delta: report },
    { type: "response_done", response: { id: "", usage, output: [assistant(report)] } },
  ];
}
