import type { Prior } from "../expressions/expression.ts";
import { canonicalJson } from "../json.ts";
import type { FactRead, Fix, Objection } from "../rules/call.ts";
import type { RuleHead } from "../rules/rule.ts";
import { asSentence, listed, showCall } from "../rules/words.ts";

export type { Fix };

/** One rule's part in a decision. */
export interface Reason {
  readonly rule: string;
  readonly message: string;
  readonly fix: readonly Fix[];
  /** The rule only warns. */
  readonly warning?: true;
  /** What went wrong in an expression. It is for you: it may quote `context`, and the model never sees it. */
  readonly error?: string;
  /** The clauses of a condition that were false, with their values. It too is for you, and may quote `context`. */
  readonly unmet?: string;
  /** The earlier call that `where` was not true of. */
  readonly evidence?: Prior;
  /** The entries of facts that the rule read. They are for you: the model never sees a loaded value. */
  readonly facts?: readonly FactRead[];
}

export interface Decision {
  readonly verdict: "allow" | "refuse" | "ask";
  /** The ids of all the rules that refuse the call, or that ask about it. */
  readonly rules: readonly string[];
  /** For the model if refused, for the person if asked, and empty if allowed. */
  readonly message: string;
  /** The calls that mend a refusal. */
  readonly fix: readonly Fix[];
  /** The ids of `warn` rules that it broke. */
  readonly warnings: readonly string[];
  readonly reasons: readonly Reason[];
}

/** An objection, and whose it is. */
export interface Finding {
  readonly by: Pick<RuleHead, "id"> & Partial<Pick<RuleHead, "mode" | "message">>;
  readonly objection: Objection;
  /** The rule's message with its values filled in, where it has any. */
  readonly message?: string | undefined;
}

/** A name that no tool has comes from the model, and may be any length. */
const MAX_NAME_LENGTH = 128;
const NOTHING: readonly never[] = Object.freeze([]);
export const ALLOWED: Decision = Object.freeze({
  verdict: "allow",
  rules: NOTHING,
  message: "",
  fix: NOTHING,
  warnings: NOTHING,
  reasons: NOTHING,
});

export function builtIn(id: string, objection: Objection): Finding {
  return { by: { id }, objection };
}

/** Turns what the rules found into one decision. In a trial, all of it is a warning. */
export function decide(tool: string, findings: readonly Finding[], trial: boolean): Decision {
  if (findings.length === 0) return ALLOWED;
  const binding = trial ? [] : findings.filter(({ by }) => by.mode !== "warn");
  const refusing = binding.filter(({ objection }) => !objection.asks);
  const deciding = refusing.length > 0 ? refusing : binding;
  const warning = findings.filter((finding) => !binding.includes(finding));
  const reasons = findings
    .filter((finding) => warning.includes(finding) || deciding.includes(finding))
    .map((finding) => reasonOf(finding, warning.includes(finding)));
  const [rules, warnings] = [idsOf(deciding), idsOf(warning)];
  if (refusing.length > 0) {
    const message =
      `${tool.slice(0, MAX_NAME_LENGTH)} was not run. ${explain(refusing)} ${advise(refusing, `call ${tool} again`)}`.trimEnd();
    return {
      verdict: "refuse",
      rules,
      message,
      fix: isHopeless(refusing) ? NOTHING : fixesOf(refusing),
      warnings,
      reasons,
    };
  }
  if (binding.length === 0) return { ...ALLOWED, warnings, reasons };
  const why = binding.flatMap((finding) => [
    ...authorsWords(finding),
    ...(finding.objection.question ? [finding.objection.question] : []),
  ]);
  return {
    verdict: "ask",
    rules,
    message: [`${tool} needs approval.`, ...why].join(" "),
    fix: NOTHING,
    warnings,
    reasons,
  };
}

export function idsOf(findings: readonly Finding[]): string[] {
  return distinct(findings.map(({ by }) => by.id));
}

/** For short lists. A set would first hash each text, and so copy one that was joined from pieces. */
function distinct(texts: readonly string[]): string[] {
  return texts.filter((text, index) => texts.indexOf(text) === index);
}

export function reasonOf(finding: Finding, warning: boolean): Reason {
  const { fix = NOTHING, error, unmet, evidence, facts } = finding.objection;
  return {
    rule: finding.by.id,
    message: explain([finding]),
    fix,
    ...(warning && { warning }),
    ...(error !== undefined && { error }),
    ...(unmet !== undefined && { unmet }),
    ...(evidence && { evidence }),
    ...(facts && { facts }),
  };
}

export function explain(findings: readonly Finding[]): string {
  const sentences: string[] = [];
  for (const finding of findings) sentences.push(...authorsWords(finding), finding.objection.reason);
  return distinct(sentences).join(" ");
}

function authorsWords({ by, message = by.message }: Finding): string[] {
  return message ? [asSentence(message)] : [];
}

/** What the model should do next. `retry` is what it may do once the fixes are made, and `callsOnly` leaves that unsaid. */
export function advise(findings: readonly Finding[], retry: string, callsOnly = false): string {
  const remedies = new Set(findings.map(({ objection }) => objection.remedy));
  const last = fixesOf(findings.filter(({ objection }) => objection.isLast)).map(showCall);
  const all = fixesOf(findings).map(showCall);
  const others = all.filter((fix) => !last.includes(fix));
  const fixes = others.length > 0 ? others : all;
  if (remedies.has("none")) return "No call can change this, so do not retry. Tell the user.";
  if (remedies.has("tell-user")) return "Do not retry unless something has changed. Tell the user.";
  if (remedies.has("wait")) return "Do not retry now. Tell the user to try later.";
  const next = fixes.length > 0 ? `Call ${listed(fixes, "and")} now. ` : "";
  if (remedies.has("change-arguments"))
    return `${next}Do not repeat this call unchanged: correct its arguments if the request allows it, or tell the user.`;
  // A thought would not outlast the turn.
  if (remedies.has("ask-user"))
    return `${others.length > 0 ? next : ""}Do not retry now. Tell the user what you found, and wait for their reply.`;
  if (remedies.has("refresh")) {
    const calls = [...others, ...last].map((call) => `call ${call}, `).join("");
    return `If you can remove the cause, do that, ${calls || "get the new result, "}and then ${retry}. Otherwise tell the user.`;
  }
  // Told what follows a thought, a small model describes both steps and takes neither.
  if ((callsOnly || others.length === 0) && next)
    return `${next}Reply with only the tool call${fixes.length > 1 ? "s" : ""}.`;
  const between = fixes.length < all.length ? `call ${listed(last, "and")} on its own, and then ` : "";
  return next && `${next}Once you have the result${fixes.length > 1 ? "s" : ""}, ${between}${retry}.`;
}

/** Whether some rule would still refuse once every fix is made. */
function isHopeless(findings: readonly Finding[]): boolean {
  return findings.some(({ objection: { remedy } }) => remedy === "none" || remedy === "tell-user" || remedy === "wait");
}

function fixesOf(findings: readonly Finding[]): Fix[] {
  const fixes = findings.flatMap(({ objection }) => objection.fix ?? []);
  return fixes.length < 2 ? fixes : [...new Map(fixes.map((fix) => [canonicalJson(fix), fix])).values()];
}
