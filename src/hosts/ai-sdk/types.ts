import type { generateText, ToolSet, wrapLanguageModel } from "ai";

// Derived from `ai`, so that its provider package need not be a peer too.
export type Model = ReturnType<typeof wrapLanguageModel>;
export type Request = Parameters<Model["doGenerate"]>[0];
export type Generated = Awaited<ReturnType<Model["doGenerate"]>>;
export type Streamed = Awaited<ReturnType<Model["doStream"]>>;
export type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;
export type RawCall = Extract<StreamPart, { type: "tool-call" }>;
export type Usage = Generated["usage"];

/** What `generateText`, `streamText` and an agent's call have in common. */
export type Settings = Parameters<typeof generateText<ToolSet>>[0];
