const ZONE = /(?:Z|[+-]\d\d:?\d\d)$/i;
const BELOW_MILLISECONDS = /\.\d{3}(\d+)/;

/** Milliseconds since 1970, from ISO text (UTC unless it names a zone), `[seconds, nanoseconds]`, or a count in any unit. */
export function timeOf(value: unknown): number | undefined {
  if (value === undefined || value === null) return undefined;
  const time = toMilliseconds(value);
  return time >= 0 && time < 8e15 ? time : undefined;
}

function toMilliseconds(value: unknown): number {
  if (Array.isArray(value)) return value[0] * 1e3 + value[1] / 1e6;
  if (typeof value === "number") return fromCount(value);
  if (typeof value !== "string" || value === "") return Number.NaN;
  if (value[4] !== "-") return fromCount(Number(value));
  // Spans are often less than a millisecond apart, and Date.parse drops those digits.
  const fraction = Number(`0.${BELOW_MILLISECONDS.exec(value)?.[1] ?? 0}`);
  return Date.parse(ZONE.test(value) ? value : `${value}Z`) + fraction;
}

/** Between 1973 and 5138, the size of a count tells its unit. */
function fromCount(count: number): number {
  if (count >= 1e17) return count / 1e6;
  if (count >= 1e14) return count / 1e3;
  return count >= 1e11 ? count : count * 1e3;
}
