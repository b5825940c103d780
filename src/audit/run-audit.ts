import type { Policy } from "../policy/policy.ts";
import { openSources, type TraceSource } from "../traces/input/open-sources.ts";
import { readRecordings } from "../traces/input/read-recordings.ts";
import type { AuditedConversation } from "./findings.ts";
import { Auditor, type AuditorOptions } from "./replay/auditor.ts";
import type { Tally } from "./tally.ts";

export interface AuditProgress {
  readonly bytes: number;
  /** Undefined if a source is a stream. */
  readonly totalBytes: number | undefined;
  readonly conversations: number;
  readonly violations: number;
}

export interface ReplayOptions extends AuditorOptions {
  /** Called after each chunk of input. */
  readonly onProgress?: (progress: AuditProgress) => void;
}

/** Streams the sources through the policy, and hands each conversation to the reports. */
export async function runAudit(
  policy: Policy,
  sources: readonly TraceSource[],
  reports: readonly { add(conversation: AuditedConversation): void }[],
  { onProgress, ...options }: ReplayOptions,
): Promise<Tally> {
  const auditor = new Auditor(policy, options, (conversation) => {
    for (const report of reports) report.add(conversation);
  });
  const { tally } = auditor;
  const opened = await openSources(sources);
  const sized = opened.every((source) => source.bytes !== undefined);
  const totalBytes = sized ? opened.reduce((sum, source) => sum + (source.bytes ?? 0), 0) : undefined;
  let bytes = 0;
  const onBytes = (count: number): void => {
    bytes += count;
    onProgress?.({ bytes, totalBytes, conversations: tally.conversations, violations: tally.violations });
  };
  try {
    for (const source of opened) {
      const file = source.name;
      await readRecordings(
        source,
        {
          recording: (recording, index, line) => auditor.add({ file, index, line, recording }),
          error: (message, line) => tally.errors.push({ file, line: line ?? null, message }),
        },
        onBytes,
      );
    }
    auditor.end();
  } finally {
    auditor.close();
  }
  return tally;
}
