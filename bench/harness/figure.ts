export interface Figure {
  readonly median: number;
  /** Half the range of the middle half of the samples, as a share of the median. */
  readonly spread: number;
}

export function summarise(samples: readonly number[]): Figure {
  const sorted = samples.toSorted((a, b) => a - b);
  const quantile = (share: number): number => sorted[Math.round(share * (sorted.length - 1))] ?? Number.NaN;
  const median = quantile(0.5);
  return { median, spread: (quantile(0.75) - quantile(0.25)) / 2 / median };
}

/** Takes one sample of each in turn, so that a slow spell of the machine falls on all alike. */
export async function interleave<Name extends string, Sample>(
  names: readonly Name[],
  rounds: number,
  sample: (name: Name) => Sample | Promise<Sample>,
): Promise<Record<Name, Sample[]>> {
  const samples = mapNames(names, (): Sample[] => []);
  for (let round = 0; round < rounds; round++) {
    const first = round % names.length;
    for (const name of [...names.slice(first), ...names.slice(0, first)]) samples[name].push(await sample(name));
  }
  return samples;
}

export function mapNames<Name extends string, Value>(
  names: readonly Name[],
  toValue: (name: Name) => Value,
): Record<Name, Value> {
  return Object.fromEntries(names.map((name) => [name, toValue(name)])) as Record<Name, Value>;
}
