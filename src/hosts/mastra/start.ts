import { ENTRIES, isDelegated } from "./internals.ts";

/** How a run was started. */
export interface Start {
  /** A supervisor started it, and passes its approval requests on. */
  readonly isDelegated: boolean;
  readonly isStreamed: boolean;
  /** Its messages as the application passed them. A resume has none. */
  readonly input: unknown;
  /** What the application resumes it with, and the call that it names. */
  readonly resumed: { readonly data: unknown; readonly id: string | undefined } | undefined;
}

export function readStart(entry: keyof typeof ENTRIES, args: readonly unknown[]): Start {
  const [first, options] = [args[ENTRIES[entry] - 1], Object(args[ENTRIES[entry]])];
  const isNew = entry === "generate" || entry === "stream";
  return {
    isDelegated: isDelegated(options),
    isStreamed: entry !== "generate" && entry !== "resumeGenerate",
    input: isNew ? (first ?? []) : undefined,
    resumed: isNew ? undefined : { data: first, id: options.toolCallId },
  };
}
