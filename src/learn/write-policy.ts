import { basename } from "node:path";
import { stringify } from "yaml";
import { count } from "../audit/report/wording.ts";
import { printable } from "../printable.ts";
import { PII_KINDS } from "../rules/detect-pii.ts";
import { maskPii } from "../rules/mask-pii.ts";
import type { Learned } from "./learn.ts";
import type { Tried } from "./try-candidates.ts";

const MAX_INLINE = 100;
/** A name that only one conversation has may be a model's invention, and hold anything. */
const MIN_CONVERSATIONS_NAMED = 2;

/** The learned rules as commented YAML. */
export function policyText({ conversations, calls, rules, uncovered }: Learned): string {
  const taken = new Map<string, number>();
  const blocks = rules.map((rule) => {
    const number = (taken.get(rule.id) ?? 0) + 1;
    taken.set(rule.id, number);
    return ruleLines(number === 1 ? rule.id : `${rule.id}-${number}`, rule)
      .map((line) => `  ${line}`)
      .join("\n");
  });
  const left = uncovered.filter(([, seen]) => seen >= MIN_CONVERSATIONS_NAMED);
  return [
    "# yaml-language-server: $schema=node_modules/toolrail/dist/policy.schema.json",
    `# Learned from ${count(conversations, "conversation")} (${count(calls, "call")}). These are the agent's habits, which need not be your rules.`,
    "# Each only warns. Keep those that you mean, and take off `mode: warn` to enforce one.",
    "version: 1",
    ...(blocks.length > 0
      ? ["rules:", blocks.join("\n\n")]
      : ["# No rule has enough support. One needs at least 8 conversations that call its tools."]),
    ...(left.length > 0 ? ["", "# These may change something, and the recordings support no rule for them:"] : []),
    ...left.map(([tool, seen]) => `#   ${tool}, called in ${count(seen, "conversation")}`),
    "",
  ].join("\n");
}

function ruleLines(id: string, rule: Tried): string[] {
  const { about, tools, written, conversations, calls, brokenConversations, brokenCalls, examples } = rule;
  const held = (broken: number, all: number, noun: string): string =>
    `${(all - broken).toLocaleString("en")} of ${count(all, noun)}`;
  const inline = flow(tools.length === 1 ? tools[0] : tools);
  return [
    `# ${about}`,
    `# Held in ${held(brokenConversations, conversations, "conversation")} (${held(brokenCalls, calls, "call")}).${examples.length === 0 ? " No counter-example." : ""}`,
    ...examples.map(
      ({ file, conversation, call }) =>
        `# Counter-example: ${nameOfFile(file)}, conversation ${conversation}, call ${call}.`,
    ),
    `${id}:`,
    ...(inline.length <= MAX_INLINE
      ? [`  tools: ${inline}`]
      : ["  tools:", ...tools.map((tool) => `    - ${flow(tool)}`)]),
    ...Object.entries(written).map(([kind, settings]) => `  ${kind}: ${flow(settings)}`),
    "  mode: warn",
  ];
}

function flow(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(", ")}]`;
  if (typeof value !== "object" || value === null)
    return stringify([value], { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 })
      .trim()
      .slice(1, -1);
  return `{ ${Object.entries(value)
    .map(([key, item]) => `${key}: ${flow(item)}`)
    .join(", ")} }`;
}

/** Folders and files may be named after their users. */
function nameOfFile(path: string): string {
  return printable(String(maskPii(basename(path), PII_KINDS)).replace(/\s+/g, " "));
}
