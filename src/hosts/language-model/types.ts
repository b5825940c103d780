// The AI SDK's interface to a model, which Mastra speaks too. This folder takes only types from `ai`.
import type { wrapLanguageModel } from "ai";
import type { CanLookUp } from "../../runtime/mender.ts";

export type Model = Pick<ReturnType<typeof wrapLanguageModel>, "provider" | "modelId" | "doGenerate" | "doStream">;
export type Request = Parameters<Model["doGenerate"]>[0];
export type Generated = Awaited<ReturnType<Model["doGenerate"]>>;
export type Streamed = Awaited<ReturnType<Model["doStream"]>>;
export type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;
export type RawCall = Extract<StreamPart, { type: "tool-call" }>;
export type Usage = Generated["usage"];
export type Finish = Generated["finishReason"];

/** What the framework above the model knows of its tools. */
export interface StepTools {
  /** The arguments as the tool will get them. */
  parse(tool: string, written: unknown): Promise<unknown>;
  readonly canLookUp: CanLookUp;
  /** The application repairs calls that don't parse. */
  readonly repairs: boolean;
  /** The application's own middleware may stand between toolrail and the provider. */
  readonly hasMiddleware: boolean;
}
