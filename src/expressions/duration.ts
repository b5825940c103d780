const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 } as const;
const WORDS = { d: "day", h: "hour", m: "minute", s: "second" } as const;

export const DURATION = /^\d+(\.\d+)?[smhd]$/;

/** Milliseconds of a text that matches `DURATION`. */
export function parseDuration(text: string): number {
  return Math.round(Number.parseFloat(text) * UNITS[text.at(-1) as keyof typeof UNITS]);
}

export function durationInWords(milliseconds: number): string {
  const unit = (["d", "h", "m"] as const).find((candidate) => milliseconds % UNITS[candidate] === 0) ?? "s";
  const count = milliseconds / UNITS[unit];
  return `${count} ${WORDS[unit]}${count === 1 ? "" : "s"}`;
}
