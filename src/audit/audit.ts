import { writeFile } from "node:fs/promises";
import { ToolrailError } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import type { TraceSource } from "../traces/input/open-sources.ts";
import type { AuditedConversation } from "./findings.ts";
import { type AuditReport, addEntries, type Entries, totalsOf } from "./report/entries.ts";
import { HtmlReport } from "./report/html-report.ts";
import { describeError } from "./report/wording.ts";
import { type ReplayOptions, runAudit } from "./run-audit.ts";

export interface AuditOptions extends ReplayOptions {
  /** Where to write the report as one self-contained page. */
  readonly html?: string;
}

/**
 * Replays recorded conversations under a policy, and returns what `toolrail audit --format json` prints.
 * Input that can't be read is listed in `errors`. If no conversation could be read at all, it rejects.
 */
export async function audit(
  policy: Policy,
  sources: TraceSource | readonly TraceSource[],
  options: AuditOptions = {},
): Promise<AuditReport> {
  const entries: Entries = { violations: [], refusals: [], changes: [] };
  const collector = { add: (conversation: AuditedConversation) => addEntries(conversation, entries) };
  const page = options.html === undefined ? undefined : new HtmlReport(policy.name);
  const tally = await runAudit(policy, [sources].flat(), page ? [collector, page] : [collector], options);
  if (tally.conversations === 0) {
    throw new ToolrailError(
      "input",
      ["There is no conversation to audit.", ...tally.errors.map(describeError)].join("\n"),
    );
  }
  if (page && options.html !== undefined) await writeFile(options.html, page.render(tally));
  const { violations, refusals, changes } = entries;
  return {
    ...totalsOf(tally),
    violations,
    ...((tally.log || refusals.length > 0) && { refusals }),
    ...(tally.log && { changes }),
  };
}
