import { outputText, parseJsonOrText } from "../../json.ts";
import { isTooDeep } from "../../nesting.ts";
import type { RecordedCall, StepEvent } from "../../traces/recorded-events.ts";
import type { AuditedConversation, BrokenRule, Finding } from "../findings.ts";
import { html, type Markup } from "./markup.ts";
import { count, describeCall, describeChange, describeFact, describePlace, shorten } from "./wording.ts";

const TEXT_LENGTH = 4000;
const EVIDENCE_LENGTH = 20_000;
const SUMMARY_LENGTH = 140;
const OFFENDING_LENGTH = 1000;
const MAX_JUMPS = 12;
const STOPS = {
  length: "Cut off by the token limit",
  filter: "Stopped by the provider",
  malformed: "It held a call that could not be read",
  paused: "Paused by the provider",
};

/** One conversation as a section of the page. Its attributes are what the list and the filters read. */
export function timeline(conversation: AuditedConversation, id: string): Markup {
  const { recording, findings, index, calls } = conversation;
  const bySubject = new Map(findings.map((finding) => [finding.call ?? finding.step, finding]));
  const view: View = { id, calls, bySubject };
  const rules = new Set(findings.flatMap(({ broken }) => broken.map(({ rule }) => rule)));
  const violations = findings.reduce((sum, { broken, happened }) => sum + (happened ? broken.length : 0), 0);
  const label = recording.label === undefined ? "" : ` · ${shorten(recording.label, SUMMARY_LENGTH)}`;
  const numbers = findings.flatMap(({ call }) => (call && calls.get(call)?.number) ?? []).slice(0, MAX_JUMPS);
  const jumps = numbers.length > 1 && numbers.map((number) => html`<a href="#${id}-${number}">call ${number}</a> `);
  const events = recording.events.map((event) => {
    if (event.type === "user") return html`<li class="user"><b>User</b>${prose(event.text)}</li>\n`;
    return event.type === "step" && step(event, view);
  });
  return html`<section id="${id}" data-rules="${[...rules].join(" ")}" data-violations="${violations}" data-findings="${findings.length}" hidden>
<header><h2>Conversation ${index}${label}</h2><p>${describePlace(conversation)} · ${count(calls.size, "call")}</p>${jumps}</header>
<ol>${events}</ol></section>\n`;
}

interface View {
  readonly id: string;
  readonly calls: AuditedConversation["calls"];
  readonly bySubject: ReadonlyMap<RecordedCall | StepEvent, Finding>;
}

function step(event: StepEvent, view: View): Markup {
  const isAnswer = event.calls.length === 0;
  const finding = view.bySubject.get(event);
  const text = (isAnswer || event.text !== "") && prose(event.text);
  const body = [
    event.mending && html`<p class="note">Looked up by toolrail, to mend the refusal</p>`,
    event.calls.length > 1 && html`<p class="note">${event.calls.length} calls in one step</p>`,
    event.stop !== "done" && html`<p class="note">${STOPS[event.stop]}</p>`,
    event.calls.map((call) => callRow(call, view)),
  ];
  const content = finding ? html`<div class="${classOf(finding)}">${text}${verdict(finding, view)}</div>` : text;
  return html`<li class="agent"><b>Agent</b><div>${content}${body}</div></li>\n`;
}

function callRow(call: RecordedCall, view: View): Markup {
  const judged = view.calls.get(call);
  const finding = view.bySubject.get(call);
  const outcome = call.stopped ? "stopped" : judged?.outcome;
  return html`<div id="${view.id}-${judged?.number}" class="call ${finding && classOf(finding)}"><details>
<summary><span class="number">call ${judged?.number}</span><code>${describeCall(call, finding ? OFFENDING_LENGTH : SUMMARY_LENGTH)}</code><span class="outcome ${outcome}">${outcome}</span></summary>
<h4>Arguments</h4><pre>${pretty(outputText(call.args), finding ? EVIDENCE_LENGTH : TEXT_LENGTH)}</pre>
<h4>Result</h4>${call.result ? html`<pre>${pretty(call.result.text, TEXT_LENGTH)}</pre>` : html`<p class="note">None was recorded.</p>`}
</details>${finding && verdict(finding, view)}</div>`;
}

function classOf({ happened, broken }: Finding): string {
  return happened && broken.length > 0 ? "finding violation" : "finding";
}

function verdict({ change, broken, refusal, happened }: Finding, view: View): Markup {
  const told = happened ? "The model would have been told" : "The model is told";
  return html`<div class="verdict">${change && html`<h3>Changed</h3><p>This ${describeChange(change)}.</p>`}
${broken.map((rule) => brokenRule(rule, refusal, view))}
${refusal !== "" && html`<h4>${told}</h4><blockquote>${shorten(refusal, TEXT_LENGTH)}</blockquote>`}</div>`;
}

function brokenRule(
  { rule, message, warning, error, unmet, evidence, facts }: BrokenRule,
  refusal: string,
  view: View,
): Markup {
  const number = evidence && view.calls.get(evidence)?.number;
  return html`<h3>${rule}${warning && " (warn)"}</h3>${!refusal.includes(message) && prose(message)}
${error !== undefined && html`<h4>Error</h4><pre>${shorten(error, TEXT_LENGTH)}</pre>`}
${unmet !== undefined && html`<h4>What was not met</h4><pre>${shorten(unmet, TEXT_LENGTH)}</pre>`}
${facts && html`<div class="facts"><h4>Facts the rule read</h4><pre>${facts.map((fact) => describeFact(fact, TEXT_LENGTH)).join("\n")}</pre></div>`}
${
  evidence &&
  html`<div class="evidence"><h4>Evidence the rule saw</h4><a href="#${view.id}-${number}">call ${number}: <code>${describeCall(evidence, SUMMARY_LENGTH)}</code></a>
<pre>${pretty(evidence.result?.text ?? "", EVIDENCE_LENGTH)}</pre></div>`
}`;
}

function prose(text: string): Markup {
  return text === "" ? html`<p class="note">No text</p>` : html`<p>${shorten(text, TEXT_LENGTH)}</p>`;
}

/** A JSON object with one field a line, which is quicker to scan than one indented all the way down. */
function pretty(text: string, length: number): string {
  const value = text.length <= length && text.startsWith("{") ? parseJsonOrText(text) : undefined;
  if (typeof value !== "object" || value === null || isTooDeep(value)) return shorten(text, length);
  const fields = Object.entries(value).map(
    ([key, field]) => `  ${JSON.stringify(key)}: ${outputText([field]).slice(1, -1)}`,
  );
  return fields.length === 0 ? text : `{\n${fields.join(",\n")}\n}`;
}
