import { distance } from "fastest-levenshtein";

const MAX_COMPARED_LENGTH = 200;

/** The name that a misspelt one most likely meant, if any is close. */
export function nearest(name: string, names: Iterable<string>): string | undefined {
  if (name.length > MAX_COMPARED_LENGTH) return undefined;
  const typed = simplified(name);
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length * 0.4)) + 1;
  for (const candidate of names) {
    const known = simplified(candidate);
    const related = Math.min(known.length, typed.length) > 3 && (known.includes(typed) || typed.includes(known));
    const apart = Math.min(distance(typed, known), related ? 2.5 : Number.POSITIVE_INFINITY);
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

/** The end of a message about an unknown name: the nearest one, else the valid ones. */
export function suggest(name: string, names: readonly string[]): string {
  const guess = nearest(name, names);
  if (guess) return `Did you mean "${guess}"?`;
  if (names.length === 0) return "There are none.";
  return `Choose from: ${names.slice(0, 20).join(", ")}${names.length > 20 ? ", ..." : "."}`;
}

function simplified(name: string): string {
  return name.toLowerCase().replace(/[-_ ]/g, "");
}
