import { TurnFailedError } from "../../errors.ts";
import { acceptsArguments } from "../../policy/tool-schema.ts";
import { boundMember } from "../../runtime/bound-member.ts";
import { isCutOff, readStop } from "../../runtime/stop-reason.ts";
import { streamOf, streamStep } from "../language-model/model-step.ts";
import { isOwnCall, readCall, withUniqueIds } from "../language-model/read-calls.ts";
import { withRules } from "../language-model/steer-request.ts";
import type { Model, Request, StepTools, Streamed, StreamPart } from "../language-model/types.ts";
import { parseInput } from "./gate-call.ts";
import { type CoreTools, withResponseId } from "./internals.ts";
import type { MastraRun } from "./run.ts";

type Method = "doGenerate" | "doStream";

/** Stands between Mastra and the model for one step. Mastra's models give a stream from both methods. */
export function guardModel(run: MastraRun, model: Model, tools: CoreTools, hasMiddleware: boolean): Model {
  const stepTools: StepTools = {
    parse: async (name, written) => parseInput(Object.hasOwn(tools, name) ? tools[name] : undefined, written).args,
    canLookUp: ({ tool: name, args }) => {
      const { execute, requireApproval, needsApprovalFn, parameters } = tools[name] ?? {};
      return Boolean(execute) && !(requireApproval && !needsApprovalFn) && acceptsArguments(parameters, args);
    },
    repairs: false,
    hasMiddleware,
  };
  // A proxy, since Mastra knows its own models by their class, and they have private fields.
  return new Proxy(model, {
    get(target, key) {
      if (key === "doGenerate" || key === "doStream")
        return (request: Request) => step(run, stepTools, target, key, request);
      return boundMember(target, key);
    },
  });
}

async function step(run: MastraRun, tools: StepTools, model: Model, method: Method, given: Request): Promise<Streamed> {
  const { own, callers } = run;
  const names = (given.tools ?? []).map(({ name }) => name);
  const rules = callers.map(({ home }) => home.boundPolicy.promptFor(names)).filter(Boolean);
  const request = { ...given, prompt: withRules(given.prompt, rules.join("\n\n")) };
  for (const caller of callers) await caller.endStep();
  const streaming = asStreaming(model, method);
  // Mastra would retry a thrown error, and gives a fallback model the turn that has failed.
  if (own?.ended?.status === "failed")
    return streamOf([
      { type: "error", error: new TurnFailedError({ ...own.ended, message: own.reword(own.ended.message) }) },
    ]);
  const streamed = await (own
    ? streamStep(own, tools, streaming, request, method === "doGenerate")
    : streaming.doStream(request)
  ).then(undefined, (error: unknown) => {
    if (error instanceof TurnFailedError) return streamOf([{ type: "error", error }]);
    throw error;
  });
  return { ...streamed, stream: streamed.stream.pipeThrough(releasingCalls(run, tools)) };
}

const streamingModels = { doGenerate: new WeakMap<Model, Model>(), doStream: new WeakMap<Model, Model>() };

function asStreaming(model: Model, method: Method): Model {
  const streaming = streamingModels[method].get(model) ?? {
    provider: model.provider,
    modelId: model.modelId,
    doGenerate: (request) => model.doGenerate(request),
    doStream: async (request) => (await model[method](request)) as Streamed,
  };
  streamingModels[method].set(model, streaming);
  return streaming;
}

/** Holds a response's calls back until the conversations around the run have judged them. */
function releasingCalls(run: MastraRun, tools: StepTools): TransformStream<StreamPart, StreamPart> {
  const held: StreamPart[] = [];
  return new TransformStream({
    transform(part, controller) {
      if (held.length > 0 || isOwnCall(part) || part.type === "finish") held.push(part);
      else controller.enqueue(part);
    },
    async flush(controller) {
      const parts = withUniqueIds(held);
      const calls = parts.filter(isOwnCall);
      const finish = parts.find((part) => part.type === "finish");
      const isCut = calls.length > 0 && isCutOff(readStop(finish?.finishReason));
      const response = run.callers.length > 0 && calls.length > 0 ? crypto.randomUUID() : undefined;
      if (response) {
        const read = await Promise.all(calls.map((call) => readCall(call, tools)));
        for (const caller of run.callers) await caller.judge(response, read, isCut);
      }
      // Mastra ends the run at a response that was cut off. Its calls have been refused, and the model can mend that.
      const goesOn = isCut && run.own?.boundPolicy.isTrial === false;
      for (const part of parts) {
        if (part.type === "finish" && goesOn && part.finishReason.unified !== "error")
          controller.enqueue({ ...part, finishReason: { unified: "tool-calls", raw: part.finishReason.raw } });
        else controller.enqueue(response && isOwnCall(part) ? withResponseId(part, response) : part);
      }
      run.forgetIfOver();
    },
  });
}
