import type { Estimate, Rate } from "./report.ts";

const Z = 1.959964;

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/**
 * A Wilson interval for yes-or-no observations, grouped by case. Observations of one case tend to agree, so they
 * count for less: the sample size lies between the number of groups and the number of observations.
 */
export function rateOf(groups: readonly (readonly boolean[])[]): Rate {
  const tallies = groups.flatMap((group) => (group.length ? { count: sum(group.map(Number)), of: group.length } : []));
  const count = sum(tallies.map((tally) => tally.count));
  const of = sum(tallies.map((tally) => tally.of));
  const value = count / of;
  const scatter = sum(tallies.map((tally) => (tally.count - value * tally.of) ** 2));
  const variance = (scatter / of ** 2) * (tallies.length / (tallies.length - 1));
  // With one group, or with no disagreement at all, nothing shows that a second look at a case added anything.
  const effective = (value * (1 - value)) / variance || 0;
  const size = Math.min(of, Math.max(tallies.length, effective));
  const centre = value + Z ** 2 / (2 * size);
  const reach = Z * Math.sqrt((value * (1 - value)) / size + Z ** 2 / (4 * size ** 2));
  const scale = 1 + Z ** 2 / size;
  const low = count === 0 ? 0 : (centre - reach) / scale;
  return { count, of, value, low, high: count === of ? 1 : (centre + reach) / scale };
}

/** Student's interval for the mean of counts, one for each case. */
export function estimateMean(values: readonly number[]): Estimate {
  const value = mean(values);
  const freedom = values.length - 1;
  if (freedom === 0) return { value, low: value, high: value };
  const reach = studentT(freedom) * Math.sqrt(sum(values.map((each) => (each - value) ** 2)) / freedom / values.length);
  return { value, low: Math.max(0, value - reach), high: value + reach };
}

/** The 97.5th percentile: exact where its series in 1/freedom is poor, and from there within 0.3%. */
function studentT(freedom: number): number {
  const series = Z + (Z ** 3 + Z) / (4 * freedom) + (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * freedom ** 2);
  return [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365][freedom - 1] ?? series;
}
