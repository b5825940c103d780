import type { ContextPath } from "../expressions/context-reads.ts";
import { plainValue } from "../expressions/plain-value.ts";
import { isRecord } from "../json.ts";
import { MAX_NESTING } from "../nesting.ts";
import { isDate, isMap } from "../realm.ts";
import type { DecisionEvent } from "./events.ts";

/** Rules read a date as a timestamp, and its JSON as text. */
const DATE = "$date";

/** The event with only those values of `context` that the policy reads, and those at `morePaths`. */
export function withLoggedContext(event: DecisionEvent, morePaths: readonly ContextPath[]): DecisionEvent {
  if (event.type !== "call" && event.type !== "answer") return event;
  const contextPaths = [...(event.contextPaths ?? []), ...morePaths];
  const readable = contextPaths.filter((path) => isReadable(event.context, path));
  const context = asJson(plainValue(event.context, readable), new Set()) as Record<string, unknown>;
  if (event.type === "answer") return { ...event, context, contextPaths };
  // `unmet` spells out values of `context`, where a hook that redacts them by name would miss them.
  return { ...event, context, contextPaths, reasons: event.reasons.map(({ unmet: _, ...reason }) => reason) };
}

/** A context as the live rules saw it, from its JSON in a log. */
export function reviveContext(logged: Record<string, unknown>): Record<string, unknown> {
  const revive = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(revive);
    if (!isRecord(value)) return value;
    if (DATE in value) return new Date(String(value[DATE]));
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, revive(field)]));
  };
  return revive(logged) as Record<string, unknown>;
}

/** A getter may throw. Its value is then left out, so whatever reads it fails in a replay as it did live. */
function isReadable(context: object, path: ContextPath): boolean {
  try {
    plainValue(context, [path]);
    return true;
  } catch {
    return false;
  }
}

function asJson(value: unknown, above: Set<object>): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (isDate(value)) return { [DATE]: value.toJSON() };
  if (above.has(value) || above.size >= MAX_NESTING) return null;
  above.add(value);
  const json = Array.isArray(value)
    ? value.map((item) => asJson(item, above))
    : Object.fromEntries(
        (isMap(value) ? [...value] : Object.entries(value)).map(([key, field]) => [key, asJson(field, above)]),
      );
  above.delete(value);
  return json;
}
