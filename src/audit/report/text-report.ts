import { printable } from "../../printable.ts";
import { ScratchFile } from "../../traces/scratch-file.ts";
import type { AuditedConversation, Finding } from "../findings.ts";
import type { Tally } from "../tally.ts";
import type { Report } from "./report.ts";
import {
  describeCall,
  describeChange,
  describePlace,
  headline,
  IDLE,
  logSummary,
  shorten,
  whyNotChecked,
} from "./wording.ts";

const EXCERPT = 160;
const OUTCOMES = { succeeded: "succeeded", failed: "failed", unknown: "outcome unknown" };

/** For people: counts by rule, then each finding in its conversation. */
export class TextReport implements Report {
  readonly #details = new ScratchFile();

  add(conversation: AuditedConversation): void {
    const { findings, index, recording } = conversation;
    if (findings.length === 0) return;
    const label = recording.label === undefined ? "" : ` (${shorten(recording.label, EXCERPT)})`;
    const title = `${describePlace(conversation)}, conversation ${index}${label}`;
    this.#details.append(textOf(["", title, ...findings.flatMap((finding) => linesOf(finding, conversation))]));
  }

  *render(tally: Tally): Iterable<string | Uint8Array> {
    if (tally.conversations === 0) return;
    const summary = [headline(tally), ...(tally.log ? [logSummary(tally.log)] : [])];
    yield textOf([...summary, ...countsByRule(tally), ...notChecked(tally)]);
    if (this.#details.size === 0) return;
    yield* this.#details.drain();
    // A long list scrolls the totals away.
    yield textOf(["", ...summary]);
  }
}

/** Trace text can't move the cursor, or start a line that looks like ours. */
function textOf(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line.replace(/[\n\r\u2028\u2029]+/g, " "))}\n`).join("");
}

function countsByRule(tally: Tally): string[] {
  const rows = tally.byRule().map(([id, { violations, refusals }]) => ({
    id,
    number: violations.toLocaleString("en"),
    note: refusals > 0 ? `  (and ${refusals.toLocaleString("en")} stopped)` : tally.isIdle(id) ? `  (${IDLE})` : "",
  }));
  const width = rows[0]?.number.length ?? 0;
  return rows.length === 0 ? [] : ["", ...rows.map((row) => `  ${row.number.padStart(width)}  ${row.id}${row.note}`)];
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
  for (const { rule, message, warning, error, evidence } of broken) {
    lines.push(`    ${rule}${warning ? " (warn)" : ""}: ${shorten(message, 1000)}`);
    if (error) lines.push(`      error: ${shorten(error, 1000)}`);
    if (evidence) lines.push(`      evidence: call ${calls.get(evidence)?.number}, ${describeCall(evidence, EXCERPT)}`);
  }
  return lines;
}
