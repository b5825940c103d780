import { isRecord } from "../json.ts";

/**
 * Why a response ended. `length`: a token limit or a full context window. `filter`: a content filter, a refusal or
 * recitation. `malformed`: the provider could not read the model's call. `paused`: the provider has more to do.
 */
export type Stop = "done" | "length" | "filter" | "malformed" | "paused";

const REASONS: readonly (readonly [Stop, RegExp])[] = [
  ["length", /^(?:length|max_tokens|max_output_tokens|model_length|model_context_window_exceeded)$/],
  ["malformed", /^(?:malformed_\w+|unexpected_tool_call|too_many_tool_calls)$/],
  [
    "filter",
    /^(?:content_filter(?:ed)?|refusal|guardrail_intervened|blocklist|spii|language|model_armor|(?:image_)?(?:safety|recitation|prohibited_content))$/,
  ],
  ["paused", /^pause_turn$/],
];

const KEYS = ["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "unified", "raw", "reason"];
const HOLDERS = ["incomplete_details", "messageStop"];

/** Reads any provider's words. Each source is a reason, or a response, chunk or piece of metadata that holds one. */
export function readStop(...sources: unknown[]): Stop {
  const reasons = sources.flatMap(reasonsIn).map((reason) => reason.toLowerCase().replaceAll("-", "_"));
  return REASONS.find(([, pattern]) => reasons.some((reason) => pattern.test(reason)))?.[0] ?? "done";
}

function reasonsIn(source: unknown): string[] {
  if (typeof source === "string") return [source];
  if (!isRecord(source)) return [];
  const [choice] = Array.isArray(source.choices) ? source.choices : [];
  return [choice, ...[...KEYS, ...HOLDERS].map((key) => source[key])].flatMap(reasonsIn);
}
