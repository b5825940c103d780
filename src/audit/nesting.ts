/** Far more than any tool takes, and far less than would overflow the stack of what compares or prints it. */
export const MAX_NESTING = 200;

export function isTooDeep(value: unknown, room: number = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (room === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isTooDeep(item, room - 1));
  for (const key in value) if (isTooDeep((value as Record<string, unknown>)[key], room - 1)) return true;
  return false;
}
