import type { Labels } from "./labels.ts";
import type { LoggedConversation } from "./log/logged-conversation.ts";
import type { RecordedEvent } from "./recorded-events.ts";

/** One conversation, in the shape that every format is read into. */
export interface Recording {
  /** The recording's own name for it: a task, thread or trace id. */
  readonly label: string | undefined;
  readonly labels?: Labels | undefined;
  readonly events: readonly RecordedEvent[];
  /** Spans that name the tools, with no arguments, results or answers. */
  readonly lacksContent?: boolean;
  /** What a decision log knows beyond the events. */
  readonly log?: LoggedConversation;
}

export const MAX_CONVERSATION_BYTES: number = 32 * 1024 * 1024;
export const TOO_LARGE = "is over the limit of 32 MB for one conversation";
