import {
  type AgentOutputItem,
  assistant,
  type Model,
  type ModelRequest,
  type ModelResponse,
  type StreamEvent,
  type Tool,
  Usage,
} from "@openai/agents-core";
import { nobodyToAsk } from "../../runtime/calls.ts";
import type { ModelPort } from "../../runtime/model-port.ts";
import { unstreamed } from "../../runtime/model-turn.ts";
import type { Stop } from "../../runtime/stop-reason.ts";
import type { AnyAgent, BoundTeam } from "./binding.ts";
import { canLookUp, lookupItems, withLookupsFolded } from "./lookups.ts";
import { type ReadResponse, readResponse, stopIn, textOf } from "./read-response.ts";
import { inspectRequest, providerOf, resolveModel, steerRequest } from "./steer-request.ts";

type Done = Extract<StreamEvent, { type: "response_done" }>;

/** Stands between the runner and an agent's model: steers each request, judges calls, and retries answers. */
export function guardModel(team: BoundTeam, agent: AnyAgent, offered: () => readonly Tool[]): Model {
  let lastModel: Model | undefined;

  /** `call` makes one steered request. The result is the response to keep, or items of toolrail's own. */
  async function* step<Event, Response extends ReadResponse>(
    given: ModelRequest,
    call: (model: Model, request: ModelRequest, hold: boolean, read: Reader) => Sent<Event, Response>,
  ): AsyncGenerator<Event, Response | AgentOutputItem[]> {
    const { run, runner, isKeptByServer } = team.bound;
    await team.settle();
    const { lookups, advice } = await run.mend(canLookUp(offered(), isKeptByServer));
    if (lookups.length > 0) return lookupItems(lookups, offered());
    const [model, resolved] = await resolveModel(agent, runner, given);
    // Any model but OpenAI's own, such as `aisdk()`, may hide middleware that redacts by a tool's name.
    const request = { ...resolved, input: withLookupsFolded(resolved.input, advice, providerOf(model) === "other") };
    lastModel = model;
    const read: Reader = (output, stop) =>
      readResponse(output, stop, { policy: team.policy, tools: offered(), request });
    const response = yield* run.respond<Event, Response>({
      ...inspectRequest(model, request),
      // A model that is given by name is made anew for each request.
      model: typeof agent.model === "string" ? agent : model,
      ask: (prompt) => askPlainly(model, request, prompt),
      send: (steered) => call(model, steerRequest(request, steered), steered.hold, read),
    });
    if (typeof response === "string") return [assistant(response)];
    for (const [id, fault] of response.faults) await run.batch.decline(id, fault);
    for (const { tool } of run.batch.waiting) {
      if (!request.handoffs.some(({ toolName }) => toolName === tool)) continue;
      await run.batch.decline(run.batch.idOf(tool) ?? "", nobodyToAsk(tool, "about a handoff"));
    }
    return response;
  }

  return {
    getRetryAdvice: (question) => lastModel?.getRetryAdvice?.(question),

    async getResponse(given) {
      const usages: Usage[] = [];
      const steps = step<never, ReadResponse & { raw: ModelResponse }>(given, async (model, request, _hold, read) => {
        const raw = await model.getResponse(request);
        usages.push(raw.usage);
        return { ...read(raw.output, stopIn(raw.providerData)), raw };
      });
      const response = await unstreamed(steps);
      if (Array.isArray(response)) return { output: response, usage: new Usage() };
      return { ...response.raw, output: response.output, usage: total(usages) };
    },

    async *getStreamedResponse(given) {
      const usages: Usage[] = [];
      const response = yield* step(given, async function* (model, request, hold, read) {
        const held: StreamEvent[] = [];
        let [isShown, stop, done]: [boolean, Stop, Done?] = [false, "done"];
        for await (const event of model.getStreamedResponse(request)) {
          if (event.type === "model" && stop === "done") stop = stopIn(event.event);
          if (event.type === "response_done") done = event;
          if (hold || done) held.push(event);
          else {
            isShown ||= event.type === "output_text_delta" && event.delta.trim() !== "";
            yield event;
          }
        }
        if (!done) throw new Error("The model's stream ended without a response.");
        usages.push(new Usage(done.response.usage));
        return {
          ...read(done.response.output, stop === "done" ? stopIn(done.response.providerData) : stop),
          isShown,
          held,
        };
      });
      if (Array.isArray(response)) return yield* ownEvents(response);
      const kept = { output: response.output, ...(usages.length > 1 && { usage: total(usages) }) };
      for (const event of response.held) {
        yield event.type === "response_done" ? ({ ...event, response: { ...event.response, ...kept } } as Done) : event;
      }
    },
  };
}

type Reader = (output: ModelResponse["output"], stop: Stop) => ReadResponse;
type Sent<Event, Response extends ReadResponse> = ReturnType<ModelPort<Event, Response>["send"]>;

async function askPlainly(
  model: Model,
  { tracing, signal, modelSettings }: ModelRequest,
  input: string,
): Promise<string> {
  const plain = { input, tracing, signal, tools: [], handoffs: [], modelSettings: { store: modelSettings.store } };
  return textOf((await model.getResponse({ ...plain, outputType: "text" })).output);
}

/** A rejected answer is paid for too. */
function total(usages: readonly Usage[]): Usage {
  const [only] = usages;
  if (only && usages.length === 1) return only;
  const sum = new Usage();
  for (const usage of usages) sum.add(usage);
  return sum;
}

function ownEvents(output: AgentOutputItem[]): StreamEvent[] {
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  const done = { type: "response_done", response: { id: "", usage, output } } as Done;
  const delta = textOf(output);
  return delta === "" ? [done] : [{ type: "output_text_delta", delta }, done];
}
