import { expect, it } from "vitest";
import { readStop } from "./stop-reason.ts";

it.each([
  ["done", { choices: [{ finish_reason: "tool_calls" }], refusal: null }],
  ["done", { unified: "other", raw: undefined }],
  ["done", undefined],
  ["length", { done_reason: "length" }],
  ["length", { finishReason: "MAX_TOKENS" }],
  ["length", { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } }],
  ["length", { messageStop: { stopReason: "model_context_window_exceeded" } }],
  ["length", { choices: [{ finish_reason: "stop", native_finish_reason: "max_tokens" }] }],
  ["filter", { unified: "content-filter", raw: "stop" }],
  ["filter", { finish_reason: "stop", refusal: "I can't help." }],
  ["filter", { finish_reason: "stop", normalized_finish_reason: "refusal" }],
  ["filter", { finishReason: "IMAGE_SAFETY" }],
  ["filter", { finish_reason: "error" }],
  ["malformed", { unified: "error", raw: "MALFORMED_FUNCTION_CALL" }],
  ["paused", { unified: "stop", raw: "pause_turn" }],
])("reads %s from %j", (stop, source) => {
  expect(readStop(source)).toBe(stop);
});
