import { isRecord } from "../json.ts";

/**
 * Why a response ended. `length`: a token limit or a full context window. `filter`: a content filter, a refusal,
 * recitation or the provider's own failure. `malformed`: the provider could not read the model's call. `paused`: the
 * provider has more to do.
 */
export type Stop = "done" | "length" | "filter" | "malformed" | "paused";

const REASONS: readonly (readonly [Stop, RegExp])[] = [
  ["length", /^(?:length|max_(?:output_)?tokens|model_length|(?:model_)?context_(?:window_)?exceeded)$/],
  ["malformed", /^(?:malformed_\w+|unexpected_tool_call|too_many_tool_calls)$/],
  ["filter", /^(?:content_filter(?:ed)?|refusal|guardrail_intervened|blocklist|spii|language|model_armor)$/],
  ["filter", /^(?:(?:image_)?(?:safety|recitation|prohibited_content)|error(?:_\w+)?|insufficient_system_resource)$/],
  ["paused", /^pause_turn$/],
];

const PLACES = new Set([
  ...["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "reason"],
  ...["unified", "raw", "normalized_finish_reason", "native_finish_reason"],
  ...["incomplete_details", "messageStop"],
]);

/** The response may break off anywhere, so the arguments of its calls can't be trusted. */
export function isCutOff(stop: Stop): boolean {
  return stop !== "done" && stop !== "paused";
}

/** Reads any provider's words. Each source is a reason, or a response, chunk or piece of metadata that holds one. */
export function readStop(...sources: unknown[]): Stop {
  const reasons: string[] = [];
  for (const source of sources) addReasons(source, reasons);
  if (reasons.length === 0) return "done";
  return REASONS.find(([, pattern]) => reasons.some((reason) => pattern.test(reason)))?.[0] ?? "done";
}

/** An audit reads every recorded message with this, so it looks only at the keys that are there. */
function addReasons(source: unknown, reasons: string[]): void {
  if (typeof source === "string") reasons.push(source.toLowerCase().replaceAll("-", "_"));
  if (!isRecord(source)) return;
  if (Array.isArray(source.choices)) addReasons(source.choices[0], reasons);
  // OpenAI reports a refusal in a field of its own, with an ordinary reason.
  if (source.refusal) reasons.push("refusal");
  for (const key in source) if (PLACES.has(key)) addReasons(source[key], reasons);
}
