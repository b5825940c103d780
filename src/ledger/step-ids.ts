const DATED = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}-c(\d+)$/;

/** An id that tells its own age. Only such a step can be forgotten, since a replay of it can still be recognised. */
export function datedStepId(clock: number): string {
  return `${crypto.randomUUID()}-c${clock}`;
}

/** What the clock read when the id was made, if it says. */
export function clockOfStepId(id: string): number | undefined {
  const clock = DATED.exec(id)?.[1];
  return clock === undefined ? undefined : Number(clock);
}
