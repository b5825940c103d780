import { createHash } from "node:crypto";
import type { AuditedConversation } from "../findings.ts";
import type { RuleCount, Tally } from "../tally.ts";
import { html, type Markup } from "./markup.ts";
import { PAGE_SCRIPT } from "./page-script.ts";
import { PAGE_STYLE } from "./page-style.ts";
import type { Report } from "./report.ts";
import { splitTable } from "./split-table.ts";
import { timeline } from "./timeline.ts";
import {
  count,
  describeError,
  describeResultError,
  headline,
  IDLE,
  logSummary,
  RESULT_ERRORS,
  whyNotChecked,
} from "./wording.ts";

const MAX_ERRORS_SHOWN = 50;

/** Room on the page for one kind of conversation. A browser can't open what a large audit reads. */
interface PageBudget {
  conversations: number;
  bytes: number;
  leftOut: number;
}

/** One page that needs no other file and no network. */
export class HtmlReport implements Report {
  readonly #title: string;
  readonly #sections: Buffer[] = [];
  readonly #flagged: PageBudget = { conversations: 2000, bytes: 24e6, leftOut: 0 };
  readonly #clean: PageBudget = { conversations: 500, bytes: 8e6, leftOut: 0 };

  constructor(policyName: string | undefined) {
    this.#title = policyName === undefined ? "Audit" : `Audit: ${policyName}`;
  }

  add(conversation: AuditedConversation): void {
    const budget = conversation.findings.length > 0 ? this.#flagged : this.#clean;
    if (budget.conversations === 0 || budget.bytes <= 0) {
      budget.leftOut++;
      return;
    }
    const section = Buffer.from(timeline(conversation, `c${this.#sections.length}`).source);
    this.#sections.push(section);
    budget.conversations--;
    budget.bytes -= section.length;
  }

  *render(tally: Tally): Iterable<string | Uint8Array> {
    const script = `'sha256-${createHash("sha256").update(PAGE_SCRIPT).digest("base64")}'`;
    yield html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src ${script}">
<title>${this.#title}</title>`.source;
    yield `<style>${PAGE_STYLE}</style></head><body>`;
    yield html`<aside><h1>${this.#title}</h1>
<p id="headline">${headline(tally)}</p>${tally.log && html`<p>${logSummary(tally.log)}</p>`}
${chart(tally)}${split(tally)}${caveats(tally)}${this.#leftOut()}
<div id="filters"><input id="search" type="search" placeholder="Search tools, text and files" aria-label="Search">
<label><input id="clean" type="checkbox"> Clean too</label></div>
<p id="shown" class="note" role="status"></p><nav id="list" aria-label="Conversations"></nav></aside><main>\n`.source;
    yield* this.#sections;
    yield `</main><script>${PAGE_SCRIPT}</script></body></html>\n`;
  }

  #leftOut(): Markup | false {
    const [flagged, clean] = [this.#flagged.leftOut, this.#clean.leftOut];
    const text = `${count(flagged, "conversation")} with findings and ${count(clean, "clean one")}`;
    return flagged + clean > 0 && html`<p id="left-out" class="note">Counted above, but too many to show: ${text}.</p>`;
  }
}

function chart(tally: Tally): Markup {
  const rows = tally.byRule();
  const total = ({ violations, refusals }: RuleCount): number => violations + refusals;
  const most = rows.reduce((max, [, counts]) => Math.max(max, total(counts)), 1);
  const bars = rows.map(([id, counts]) => {
    const { violations, refusals } = counts;
    return html`<button type="button" value="${id}" title="${id}: ${tally.isIdle(id) ? IDLE : `in ${count(counts.conversations, "conversation")}`}" aria-pressed="false"${total(counts) === 0 && html` disabled`}><span class="rule">${id}</span>
<span class="bar"><i style="width:${(100 * violations) / most}%"></i><i class="stopped" style="width:${(100 * refusals) / most}%"></i></span>
<span class="count">${tally.isIdle(id) ? html`<small>no calls</small>` : violations.toLocaleString("en")}${refusals > 0 && html` <small>+${refusals.toLocaleString("en")} stopped</small>`}</span></button>`;
  });
  return html`<h4>Violations by rule</h4><div id="chart" role="group" aria-label="Filter by rule">${bars}</div>`;
}

function split(tally: Tally): Markup | false {
  const rows = splitTable(
    tally,
    tally.byRule().map(([id]) => id),
  ).map((cells) => html`<tr><th>${cells.at(-1)}</th>${cells.slice(0, -1).map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return (
    rows.length > 0 && html`<h4>Conversations that break each rule</h4><div id="split"><table>${rows}</table></div>`
  );
}

function caveats(tally: Tally): Markup {
  const unchecked = [...tally.notChecked].map(([id, why]) => html`<li><b>${id}</b>: ${whyNotChecked(why, tally)}</li>`);
  const errors = tally.errors.slice(0, MAX_ERRORS_SHOWN).map((error) => html`<li>${describeError(error)}</li>`);
  const unread = tally.resultErrors.map((error) => html`<li>${describeResultError(error)}</li>`);
  const more = tally.errors.length - errors.length;
  return html`${unchecked.length > 0 && html`<h4>Not checked</h4><ul id="not-checked">${unchecked}</ul>`}
${unread.length > 0 && html`<h4>${RESULT_ERRORS}</h4><ul>${unread}</ul>`}${errors.length > 0 && html`<h4>Not read</h4><ul id="errors">${errors}${more > 0 && html`<li>and ${more} more</li>`}</ul>`}`;
}
