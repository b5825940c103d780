import fc from "fast-check";
import { expect, it } from "vitest";
import { quickHash } from "./digest.ts";
import { canonicalJson } from "./json.ts";

it("gives one quick hash to equal values, whatever the order of their keys", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => quickHash(value) === quickHash(JSON.parse(canonicalJson(value)))),
    { seed: 1, numRuns: 300 },
  );
});

it("tells apart values that are nearly equal", () => {
  const shapes = [null, "null", 1, "1", "", [], {}, [[]], [{}], [""], ["", ""], [1, 2], [2, 1], [[1], 2], [1, [2]]];
  const swapped = [
    { a: 1, b: 2 },
    { a: 2, b: 1 },
    { a: "b" },
    { b: "a" },
    { ab: "" },
    { a: { b: 1 } },
    { b: { a: 1 } },
  ];
  const pairs = Array.from({ length: 10_000 }, (_, n) => ({ from: n % 100, to: Math.floor(n / 100) }));
  const values = [...shapes, ...swapped, ...pairs];
  expect(new Set(values.map(quickHash)).size).toBe(values.length);
});
