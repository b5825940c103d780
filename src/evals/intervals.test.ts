import { expect, it } from "vitest";
import { estimateMean, rateOf } from "./intervals.ts";

const cases = (passed, of, repeat = 1) => Array.from({ length: of }, (_, i) => Array(repeat).fill(i < passed));

it.each([
  [8, 10, 0.4902, 0.9433],
  [0, 20, 0, 0.1611],
  [40, 40, 0.9124, 1],
  [1, 1, 0.2065, 1],
])("gives the Wilson interval of %i in %i", (passed, of, low, high) => {
  const rate = rateOf(cases(passed, of));
  expect(rate.low).toBeCloseTo(low, 4);
  expect(rate.high).toBeCloseTo(high, 4);
});

it("gains no confidence from repeats that always agree", () => {
  for (const passed of [8, 10]) {
    expect(rateOf(cases(passed, 10, 50))).toMatchObject({ of: 500, low: rateOf(cases(passed, 10)).low });
  }
});

it("counts every trial when the cases are alike and the trials vary", () => {
  expect(rateOf(Array(10).fill([true, true, true, false]))).toEqual(rateOf(cases(30, 40)));
});

it("gives Student's interval of a mean", () => {
  expect(estimateMean([2, 4, 4, 6]).high).toBeCloseTo(6.598, 2);
  expect(estimateMean([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]).low).toBeCloseTo(3.334, 2);
  expect(estimateMean([3])).toEqual({ value: 3, low: 3, high: 3 });
});
