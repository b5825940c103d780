import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { HtmlReport } from "../audit/report/html-report.ts";
import { JsonReport } from "../audit/report/json-report.ts";
import { TextReport } from "../audit/report/text-report.ts";
import { describeError } from "../audit/report/wording.ts";
import { runAudit } from "../audit/run-audit.ts";
import { UsageError } from "../errors.ts";
import { importPolicy } from "../node/import-policy.ts";
import { printable } from "../printable.ts";
import { ProgressLine } from "./audit-progress.ts";
import { readContext } from "./read-context.ts";
import { sourcesOf } from "./trace-sources.ts";

export interface AuditFlags {
  readonly policy: string;
  readonly context?: string;
  readonly now?: string;
  readonly by?: string;
  readonly format: "text" | "json";
  readonly html?: string;
}

/** Returns the exit code. */
export async function auditAction(files: readonly string[], flags: AuditFlags): Promise<number> {
  const policy = await importPolicy(flags.policy);
  const context = flags.context === undefined ? undefined : readContext(flags.context);
  if (flags.html !== undefined) await prepareFor(flags.html);
  const printed = flags.format === "json" ? new JsonReport() : new TextReport({ summaryLast: process.stdout.isTTY });
  const page = flags.html === undefined ? undefined : new HtmlReport(policy.name);
  const progress = new ProgressLine(process.stderr);
  const tally = await runAudit(policy, sourcesOf(files), page ? [printed, page] : [printed], {
    context,
    now: flags.now,
    by: flags.by,
    onProgress: (now) => progress.show(now),
  }).finally(() => progress.clear());

  // With nothing audited there is no report, so that no reader takes it for a clean one.
  if (tally.conversations > 0) {
    await print(printed.render(tally));
    if (page && flags.html !== undefined) await writeFile(flags.html, page.render(tally));
  }
  for (const error of tally.errors) console.error(printable(describeError(error)));
  const problem =
    tally.conversations > 0 ? tally.split?.problem : tally.errors.length === 0 && "There is no conversation to audit.";
  if (problem) console.error(printable(problem));
  if (problem || tally.errors.length > 0 || tally.inconclusive) return 2;
  return tally.violations > 0 ? 1 : 0;
}

async function prepareFor(page: string): Promise<void> {
  // `--html runs/*.json` would otherwise write over the first recording.
  if (!/\.html?$/i.test(page)) throw new UsageError(`--html needs a file name that ends in .html, and got ${page}`);
  await mkdir(dirname(page), { recursive: true });
}

async function print(pieces: Iterable<string | Uint8Array>): Promise<void> {
  try {
    await pipeline(pieces, process.stdout, { end: false });
  } catch (error) {
    // The reader has seen enough, as with `| head`.
    if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
  }
}
