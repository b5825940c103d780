import type { DecisionEvent } from "./events.ts";

export const LOG_FORMAT = 1;

/** One line of a decision log. `toolrail` is the format's version; `redacted` says that the hook changed the event. */
export type LogLine = { readonly toolrail: typeof LOG_FORMAT; readonly redacted?: true } & DecisionEvent;
