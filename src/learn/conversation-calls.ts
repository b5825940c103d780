import { markGuardedRun } from "../audit/replay/guarded-run.ts";
import type { RecordedEvent } from "../traces/recorded-events.ts";
import type { Recording } from "../traces/recording.ts";

/** What really ran in a recording, in the form of messages. The agent's own words are left out, as no learned rule reads them. */
export function callsThatRan({ events, log, lacksContent }: Recording): Recording {
  const kept = (log ? events : markGuardedRun(events, undefined)).flatMap((event): RecordedEvent[] => {
    if (event.type !== "step") return event.type === "result" && event.call.stopped ? [] : [event];
    const calls = event.calls.filter(({ stopped }) => !stopped);
    // A log keeps the order of results in entries of its own.
    const results = log ? calls.filter(({ result }) => result) : [];
    const step = calls.length > 0 ? [{ ...event, text: "", calls }] : [];
    return [...step, ...results.map((call) => ({ type: "result" as const, call, at: event.at }))];
  });
  return { label: undefined, events: kept, lacksContent };
}
