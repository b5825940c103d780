import { ENTRIES, isDelegated, isStructuring } from "./internals.ts";

/** How a run was started. */
export interface Start {
  /** A supervisor started it, and passes its approval requests on. */
  readonly isDelegated: boolean;
  /** Mastra started it to restate the answer of the run around it. It is no turn, and none of its calls runs. */
  readonly isStructuring: boolean;
  readonly isStreamed: boolean;
  /** Its messages as the application passed them. A resume has none. */
  readonly input: unknown;
  /** What the application resumes it with, and the call that it names. */
  readonly resumed: { readonly data: unknown; readonly id: string | undefined } | undefined;
}

/** `isInOwnRun`: a run of the same agent is around this one. */
export function readStart(entry: keyof typeof ENTRIES, args: readonly unknown[], isInOwnRun: boolean): Start {
  const [first, options] = [args[ENTRIES[entry] - 1], Object(args[ENTRIES[entry]])];
  const isNew = entry === "generate" || entry === "stream";
  return {
    isDelegated: isDelegated(options),
    isStructuring: isInOwnRun && isStructuring(options),
    isStreamed: entry !== "generate" && entry !== "resumeGenerate",
    input: isNew ? (first ?? []) : undefined,
    resumed: isNew ? undefined : { data: first, id: options.toolCallId },
  };
}
