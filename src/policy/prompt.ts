import type { NamedCall } from "../expressions/tool-set.ts";
import type { Fact } from "../rules/facts/fact.ts";
import type { Rule } from "../rules/rule.ts";
import { anyOf, asSentence, listedInFull } from "../rules/words.ts";
import { explainNames } from "./explain-names.ts";
import type { Sections } from "./outline.ts";
import type { FinishSettings } from "./policy.ts";

/** Whether toolrail makes the lookup for a rule's fact. */
type IsMended = (rule: Rule, fact: Fact) => boolean;

/** The policy in words. It depends on no state, so that a provider's prompt cache stays valid. */
export function writePrompt(sections: Sections, isMended?: IsMended): string {
  const { calls, rules, think, priority, finish } = sections;
  const enforced = rules.filter((rule) => rule.mode === "enforce").map((rule, _, all) => ruleLine(rule, all, isMended));
  const thinking = think
    ? [
        `Use ${think.tool} to check the results so far against the rules, and to decide on the next action. Call it alone, then act. The user does not see it.`,
      ]
    : [];
  const parts = [
    section(
      "Rules for your tools. A call that breaks one is not run, and its result says what to do instead:",
      enforced,
    ),
    section("Thinking:", thinking),
    section(
      "Prefer the tools in this order:",
      priority.map(({ tools, use }) => `${anyOf(tools)}: ${asSentence(use)}`),
      true,
    ),
    section("Your final answer:", [...duties(finish), ...formatInstructions(finish)]),
  ];
  const named = [...calls.values()].filter(({ name }) => parts.some((part) => part.includes(` (${name})`)));
  const glossary = section("Names in these rules:", explainNames(sections, parts.join("\n")));
  return [...parts, glossary, section("A name in brackets is no tool. It means only some calls:", named.map(callLine))]
    .filter(Boolean)
    .join("\n\n");
}

function callLine({ name, tools, when, example }: NamedCall): string {
  const condition = when?.shown ? ` where ${when.shown}` : "";
  const instance = example ? `, such as one with ${JSON.stringify(example)}` : "";
  return `${name}: ${condition ? "a call" : "certain calls"} of ${anyOf(tools)}${condition}${instance}.`;
}

/** What the text of an answer must look like. */
export function formatInstructions(finish: FinishSettings): string[] {
  const check = finish.check?.shown;
  return [
    signalInstruction(finish),
    tableInstruction(finish),
    check && `Its text must meet this condition: ${check}.`,
  ].filter((line): line is string => Boolean(line));
}

export function signalInstruction({ signal }: FinishSettings): string | undefined {
  if (!signal) return undefined;
  const lines = signal.values.map((value) => `"${signal.marker.replace(/:$/, "")}: **${value}**"`);
  const verb = signal.at === "start" ? "begin it with" : "include";
  const opening = signal.required ? `You must ${verb}` : `Only when you have reached a final decision, ${verb}`;
  return `${opening} exactly one of these lines: ${listedInFull(lines, "or")}.`;
}

export function tableInstruction({ table }: FinishSettings): string | undefined {
  return (
    table && `It must ${table === "end" ? "end with" : "include"} a Markdown table with a header and at least one row.`
  );
}

/** A tool's description with its place in `priority`. */
export function describeWithPriority({ priority }: Sections, tool: string, description: string): string {
  const place = priority.findIndex(({ tools }) => tools.has(tool));
  const entry = priority[place];
  if (!entry) return description;
  const ahead = priority.slice(0, place).map(({ tools }) => anyOf(tools));
  const rank =
    ahead.length === 0
      ? "This is the preferred tool."
      : `Prefer ${listedInFull(ahead, "or")} where that can do the job.`;
  return `${description && `${asSentence(description.trim())} `}When to use it: ${asSentence(entry.use)} ${rank}`;
}

function duties({ requires, claims, terminal, maxSteps }: FinishSettings): string[] {
  return [
    requires.length > 0 &&
      `Give it only after ${listedInFull(requires.map(anyOf), "and")} ${requires.length > 1 ? "have" : "has"} succeeded in this turn.`,
    ...claims.map(({ tools }) => `Say that ${anyOf(tools)} took effect only if it has succeeded.`),
    terminal && `A successful call of ${anyOf(terminal)} ends your turn, so make it last.`,
    maxSteps && `Give it after at most ${maxSteps} rounds of tool calls.`,
  ].filter((line) => typeof line === "string");
}

function ruleLine(rule: Rule, all: readonly Rule[], isMended: IsMended | undefined): string {
  const message = rule.promptMessage && asSentence(rule.promptMessage);
  const facts = rule.facts.filter((fact) => !isMended?.(rule, fact));
  const lookups = [
    ...new Set(facts.flatMap(({ lookups }) => (lookups && rule.prerequisites.includes(lookups) ? anyOf(lookups) : []))),
  ];
  const own = rule.sentence(all);
  const checked =
    lookups.some((tool) => !own.includes(tool)) &&
    `This is checked against the results of ${listedInFull(lookups, "and")}, so get those first.`;
  return [statedRule(rule, own, message, Boolean(checked)), checked].filter(Boolean).join(" ");
}

function statedRule(rule: Rule, sentence: string, message: string | undefined, goesOn: boolean): string {
  const condition = rule.when?.shown && `When ${rule.when.shown}:`;
  // Without its condition, a bare ban would say something false or nothing.
  if (sentence === "" || (rule.when && !condition && rule.demands.condition?.shown === "false"))
    return message || goesOn ? [condition, `For ${anyOf(rule.tools)}:`, message].filter(Boolean).join(" ") : "";
  return [rule.when && (condition || "In some cases:"), sentence, message].filter(Boolean).join(" ");
}

function section(title: string, lines: readonly string[], numbered = false): string {
  const items = [...new Set(lines.filter(Boolean))].map((line, index) => `${numbered ? `${index + 1}.` : "-"} ${line}`);
  return items.length === 0 ? "" : [title, ...items].join("\n");
}
