import { printable } from "../../printable.ts";
import { ScratchFile } from "../../traces/scratch-file.ts";
import type { AuditedConversation, Finding } from "../findings.ts";
import type { Tally } from "../tally.ts";
import type { Report } from "./report.ts";
import { splitTable } from "./split-table.ts";
import {
  describeCall,
  describeChange,
  describeFact,
  describePlace,
  describeResultError,
  headline,
  IDLE,
  logSummary,
  RESULT_ERRORS,
  shorten,
  whyNotChecked,
} from "./wording.ts";

const EXCERPT = 160;
const OUTCOMES = { succeeded: "succeeded", failed: "failed", unknown: "outcome unknown" };

/** For people: counts by rule, then each finding in its conversation. */
export class TextReport implements Report {
  readonly #details = new ScratchFile();
  readonly #summaryLast: boolean;

  /** On a terminal the summary goes last, where a long list does not scroll it away. */
  constructor({ summaryLast }: { readonly summaryLast: boolean }) {
    this.#summaryLast = summaryLast;
  }

  add(conversation: AuditedConversation): void {
    const { findings, index, recording } = conversation;
    if (findings.length === 0) return;
    const label = recording.label === undefined ? "" : ` (${shorten(recording.label, EXCERPT)})`;
    const title = `${describePlace(conversation)}, conversation ${index}${label}`;
    this.#details.append(textOf(["", title, ...findings.flatMap((finding) => linesOf(finding, conversation))]));
  }

  *render(tally: Tally): Iterable<string | Uint8Array> {
    if (tally.conversations === 0) return;
    const split = aligned(
      splitTable(
        tally,
        tally.byRule().map(([id]) => id),
      ),
    );
    const summary = [
      headline(tally),
      ...(tally.log ? [logSummary(tally.log)] : []),
      ...countsByRule(tally),
      ...(split.length > 0 ? ["", "Conversations that break each rule", ...split] : []),
      ...notChecked(tally),
      ...(tally.resultErrors.length > 0 ? ["", RESULT_ERRORS] : []),
      ...tally.resultErrors.map((error) => `  ${describeResultError(error)}`),
    ];
    const isLast = this.#summaryLast && this.#details.size > 0;
    if (!isLast) yield textOf(summary);
    yield* this.#details.drain();
    if (isLast) yield textOf(["", ...summary]);
  }
}

/** Trace text can't move the cursor, or start a line that looks like ours. */
function textOf(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line.replace(/[\n\r\u2028\u2029]+/g, " "))}\n`).join("");
}

function countsByRule(tally: Tally): string[] {
  const rows = tally.byRule().map(([id, { violations, conversations, errors, refusals }]) => {
    const notes = [
      errors > 0 && `${errors.toLocaleString("en")} could not be worked out`,
      refusals > 0 && `and ${refusals.toLocaleString("en")} stopped`,
      refusals === 0 && tally.isIdle(id) && IDLE,
    ].filter(Boolean);
    const rule = notes.length > 0 ? `${id}  (${notes.join(", ")})` : id;
    return [violations.toLocaleString("en"), conversations.toLocaleString("en"), rule];
  });
  return rows.length === 0 ? [] : ["", ...aligned([["violations", "conversations", "rule"], ...rows])];
}

/** Each column but the last is set to the right. */
function aligned(rows: readonly string[][]): string[] {
  const widths = rows[0]?.slice(0, -1).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) => row.map((cell, column) => `  ${cell.padStart(widths?.[column] ?? 0)}`).join(""));
}

function notChecked(tally: Tally): string[] {
  const rows = [...tally.notChecked].map(([id, unchecked]) => `  ${id}: ${whyNotChecked(unchecked, tally)}`);
  return rows.length === 0 ? [] : ["", "Not checked", ...rows];
}

function linesOf({ step, call, broken, happened, change }: Finding, { calls }: AuditedConversation): string[] {
  const judged = call && calls.get(call);
  const subject = call
    ? `call ${judged?.number}, ${happened ? OUTCOMES[judged?.outcome ?? "unknown"] : "stopped"}: ${describeCall(call, EXCERPT)}`
    : `answer${happened ? "" : ", stopped"}: ${JSON.stringify(shorten(step.text, EXCERPT))}`;
  const lines = [`  ${subject}`];
  if (change) lines.push(`    changed: ${describeChange(change)}`);
  for (const { rule, message, warning, error, unmet, evidence, facts = [] } of broken) {
    lines.push(`    ${rule}${warning ? " (warn)" : ""}: ${shorten(message, 1000)}`);
    if (error) lines.push(`      error: ${shorten(error, 1000)}`);
    if (unmet) lines.push(`      unmet: ${shorten(unmet, 1000)}`);
    for (const fact of facts) lines.push(`      fact: ${describeFact(fact, EXCERPT)}`);
    if (evidence) lines.push(`      evidence: call ${calls.get(evidence)?.number}, ${describeCall(evidence, EXCERPT)}`);
  }
  return lines;
}
