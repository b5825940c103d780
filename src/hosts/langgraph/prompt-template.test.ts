import { describe, expect, it } from "vitest";
import { fillTemplate } from "./prompt-template.ts";

describe("fillTemplate", () => {
  it("writes numbers, booleans, dates and structures", () => {
    const values = { a: 0, b: false, c: new Date(0), d: { e: [1] }, größe: "x" };
    expect(fillTemplate("{a} { b } {c} {d} {größe}", values)).toBe('0 false 1970-01-01T00:00:00.000Z {"e":[1]} x');
  });

  it("leaves doubled braces and JSON samples as text", () => {
    expect(fillTemplate('{{a}} {"a": {"b": {a}}} {}', { a: 1 })).toBe('{a} {"a": {"b": 1}} {}');
  });

  it.each([undefined, null, "", " \n", Number.NaN, new Date(Number.NaN)])("takes %j for missing", (value) => {
    expect(() => fillTemplate("{a}", { a: value })).toThrow("no value for {a}.");
  });

  it("lists every missing name, with the nearest", () => {
    expect(() => fillTemplate("{questoin} {constructor}", { question: "q" })).toThrow(
      "{questoin} (did you mean {question}?), {constructor}",
    );
  });

  it("names a path or a dashed name that it can't fill, and does not send it as text", () => {
    expect(() => fillTemplate("{market.id} {market-id}", { market: { id: 1 } })).toThrow(/market\.id.*market-id/);
  });
});
