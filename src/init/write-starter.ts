import { printable } from "../printable.ts";
import { listed } from "../rules/words.ts";
import type { Starter, StarterRule } from "./starter.ts";

export const POLICY_FILE = "policy.yaml";
const MAX_INLINE = 80;

/**
 * The starter policy as commented YAML. Each commented-out part works once its `# ` is taken off.
 * `installed` is the way from the policy's folder to the package.
 */
export function policyText(starter: Starter, installed: string): string {
  const hasRules = starter.rules.some(({ isGuess }) => !isGuess);
  return paragraphs([
    [
      `# yaml-language-server: $schema=${installed}/dist/policy.schema.json`,
      "# A starting point, made from the tools' names, arguments and annotations. Read each line before you enforce it.",
      `# More rules to copy: ${installed}/docs/recipes.md`,
      "version: 1",
    ],
    readOnlyLines(starter),
    [
      "# How your tools say that they did nothing. Any other error counts as a call that may have happened.",
      "# failure: text.startsWith('Error')",
    ],
    [hasRules ? "rules:" : "# rules:"],
    ...starter.rules.map(ruleLines),
    ...starter.unpaired.map(({ id, name, effect }) => [
      `  # No lookup fits ${scalar(name)}${effect === "unknown" ? ", which may change nothing" : ""}. To have a person approve each call:`,
      `  # ${id}: { tools: ${scalar(name)}, approve: true }`,
    ]),
  ]).replace("rules:\n\n", "rules:\n");
}

function readOnlyLines({ tools }: Starter): string[] {
  const lookups = tools.filter(({ effect }) => effect === "read");
  if (lookups.length === 0) return [];
  const [stated, guessed] = [true, false].map((wanted) =>
    lookups.filter(({ isStated }) => isStated === wanted).map(({ name }) => `- ${scalar(name)}`),
  ) as [string[], string[]];
  return [
    "# Tools that change nothing. When a call is refused for lack of one of them, toolrail makes that lookup itself.",
    ...(guessed.length > 0
      ? ["# Those commented out are guesses from their names: list each that is really harmless."]
      : []),
    stated.length > 0 ? "readOnly:" : "# readOnly:",
    ...stated.map((line) => `  ${line}`),
    ...guessed.map((line) => `  # ${line}`),
  ];
}

function ruleLines({ id, writes, lookups, key, isGuess }: StarterRule): string[] {
  const about = isGuess
    ? "A guess: leave it out if these tools change nothing, or may create what they act on."
    : `These run only once the same ${listed(key.map(scalar), "and")} has been looked up in the conversation.`;
  const inline = oneOrList(writes);
  const rule = [
    `${id}:`,
    ...(inline.length <= MAX_INLINE
      ? [`  tools: ${inline}`]
      : ["  tools:", ...writes.map((name) => `    - ${scalar(name)}`)]),
    `  after: { tool: ${oneOrList(lookups)}, same: ${oneOrList(key)} }`,
  ];
  return [`  # ${about}`, ...rule.map((line) => `  ${isGuess ? "# " : ""}${line}`)];
}

/** Scenarios that hold each rule of the starter to its meaning. */
export function scenariosText({ tools, rules }: Starter): string {
  const scenarios = rules.filter(({ isGuess }) => !isGuess).map(scenarioLines);
  const anyCall = [
    "  - name: a tool that no rule covers runs",
    "    steps:",
    `      - { call: ${scalar(tools[0]?.name ?? "")} }`,
  ];
  return paragraphs([
    [
      "# What the policy should allow and refuse. `toolrail test` plays it with no model, and runs no tool.",
      `policy: ${POLICY_FILE}`,
      "tools:",
      ...tools.map(({ name }) => `  - ${scalar(name)}`),
    ],
    ["scenarios:", ...(scenarios.length > 0 ? scenarios.flat() : anyCall)],
  ]);
}

function scenarioLines({ id, writes, lookups, key }: StarterRule): string[] {
  const [write = "", lookup = ""] = [writes[0], lookups[0]];
  const step = (tool: string, value: string, isRefused = false): string => {
    const args = key.map((argument) => `${scalar(argument)}: ${value}`).join(", ");
    return `      - { call: ${scalar(tool)}, args: { ${args} }${isRefused ? `, refused: [${id}]` : ""} }`;
  };
  return [
    `  - name: ${id}`,
    "    steps:",
    step(write, "A", true),
    step(lookup, "A"),
    step(write, "B", true),
    step(write, "A"),
  ];
}

function paragraphs(groups: readonly (readonly string[])[]): string {
  const written = groups.filter((lines) => lines.length > 0).map((lines) => lines.join("\n"));
  return `${written.join("\n\n")}\n`;
}

function oneOrList(names: readonly string[]): string {
  const written = names.map(scalar).join(", ");
  return names.length === 1 ? written : `[${written}]`;
}

/** A name as YAML on one line, so that it is safe in a comment too. */
function scalar(name: string): string {
  const isPlain = /^[A-Za-z_][\w.-]*$/.test(name) && !/^(true|false|null)$/i.test(name);
  return isPlain ? name : printable(JSON.stringify(name));
}
