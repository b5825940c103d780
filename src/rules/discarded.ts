import { type Memory, table } from "./memory.ts";

type Span = readonly [from: number, to: number];

/** The steps that the application has taken out of the messages, oldest first. What they granted no longer counts. */
const discarded = table<readonly Span[]>("discarded", "prohibits");
const MAX_SPANS = 16;

/** Discards the steps from a clock until now. Past the most that are kept, the oldest two spans become one. */
export function discardSince(memory: Memory, from: number): void {
  const before = memory.get(discarded, "") ?? [];
  const start = Math.min(from, before.find(([, to]) => to >= from)?.[0] ?? from);
  const spans: Span[] = [...before.filter(([, to]) => to < from), [start, memory.clock]];
  const [first, second, ...rest] = spans as [Span, Span, ...Span[]];
  memory.set(discarded, "", spans.length > MAX_SPANS ? [[first[0], second[1]], ...rest] : spans);
}

export function isDiscarded(memory: Memory, step: number): boolean {
  return memory.get(discarded, "")?.some(([from, to]) => from <= step && step <= to) ?? false;
}

/** The moment at which this turn's messages came: after its start, which may end a discarded span, and before its steps. */
export function momentOfMessage({ turn }: Memory): number {
  return turn + 0.5;
}
