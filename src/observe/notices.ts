import type { DecisionEvent } from "./events.ts";

/** What to tell whoever runs a command. The model is told of refusals; without a log, nobody would hear of these. */
export function noticesOf(event: DecisionEvent): string[] {
  if (event.type === "error") return [`toolrail: ${event.message}`];
  if (event.type === "answer") return event.warnings.map((rule) => `toolrail: warning: the answer breaks ${rule}`);
  if (event.type !== "call") return [];
  return event.reasons.flatMap(({ rule, error, warning }) => {
    if (error !== undefined) return `toolrail: ${rule} could not be checked for ${event.tool}: ${error}`;
    return warning ? `toolrail: warning: ${event.tool} breaks ${rule}` : [];
  });
}
