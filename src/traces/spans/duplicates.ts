import { canonicalJson } from "../../json.ts";
import { endOf, type ModelSpan, type Span, startOf, type ToolSpan } from "./span.ts";

/** Two instrumentations may each record one request or one call, side by side. The spans are in order of their start. */
export function withoutTwins<Kind extends Span>(
  spans: readonly Kind[],
  areTwins: (one: Kind, other: Kind) => boolean,
  prefer: (one: Kind, other: Kind) => Kind = (one) => one,
): Kind[] {
  const kept: Kind[] = [];
  let running: number[] = [];
  for (const span of spans) {
    running = running.filter((index) => startOf(span) < endOf(kept[index] as Kind)).slice(-MAX_RUNNING);
    const twin = running.find((index) => areTwins(kept[index] as Kind, span));
    if (twin === undefined) running.push(kept.push(span) - 1);
    else kept[twin] = prefer(kept[twin] as Kind, span);
  }
  return kept;
}

const MAX_RUNNING = 50;

/** Requests that run side by side can get the same response, but then its calls have other ids. */
export function isSameRequest(one: ModelSpan, other: ModelSpan): boolean {
  const [first, second] = [one.response, other.response];
  if (!first || !second || first.calls.length !== second.calls.length) return false;
  if (one.user !== undefined && other.user !== undefined && one.user !== other.user) return false;
  if (first.calls.length === 0) return first.text === second.text;
  return first.calls.every(({ id, tool, args }, position) => {
    const twin = second.calls[position];
    const idsAgree = id === undefined || twin?.id === undefined || id === twin.id;
    return idsAgree && tool === twin?.tool && canonicalJson(args) === canonicalJson(twin.args);
  });
}

export function withCallIds(one: ModelSpan, other: ModelSpan): ModelSpan {
  return one.response?.calls[0]?.id === undefined ? { ...one, response: other.response } : one;
}

export function isSameRun(one: ToolSpan, other: ToolSpan): boolean {
  if (one.callId === undefined || one.callId !== other.callId || one.tool !== other.tool) return false;
  return !one.args || !other.args || canonicalJson(one.args) === canonicalJson(other.args);
}

/** Puts together the blocks of one response. The next response begins once a tool has returned. */
export function joinBlocks(models: readonly ModelSpan[], tools: readonly ToolSpan[]): ModelSpan[] {
  const joined: ModelSpan[] = [];
  for (const model of models) {
    const last = joined.at(-1);
    const isNext = (first: ModelSpan): boolean =>
      model.user !== undefined || tools.some((tool) => startOf(first) < endOf(tool) && endOf(tool) <= startOf(model));
    if (
      !model.isBlock ||
      !model.response ||
      !last?.isBlock ||
      !last.response ||
      last.parent !== model.parent ||
      isNext(last)
    ) {
      joined.push(model);
      continue;
    }
    const text = [last.response.text, model.response.text].filter(Boolean).join("\n");
    const calls = [...last.response.calls, ...model.response.calls];
    joined[joined.length - 1] = { ...last, response: { text, calls, stop: model.response.stop } };
  }
  return joined;
}
