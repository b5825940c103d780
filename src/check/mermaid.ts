import type { ToolSet } from "../expressions/tool-set.ts";
import type { Rule } from "../rules/rule.ts";
import { ANSWER } from "./constraint.ts";
import { membersOf } from "./named-calls.ts";
import type { Subject } from "./policy-constraints.ts";

/** Anything but plain characters is written as an entity, so that a name can't be read as Mermaid or HTML. */
const escaped = (text: string): string => text.replace(/[^\w .,:*()-]/gu, (mark) => `#${mark.codePointAt(0)};`);

/** A flowchart of the tools that a policy names. Solid arrows lead to what they permit, crosses to what they shut. */
export function mermaid({ policy, tools }: Subject, dead: readonly string[]): string {
  const notes = new Map<string, string[]>();
  const edges = new Set<string>();
  const node = (tool: string): string => {
    if (!notes.has(tool)) notes.set(tool, []);
    return tool === ANSWER ? "answer" : `t${[...notes.keys()].indexOf(tool)}`;
  };
  const members = (set: ToolSet | undefined): readonly string[] => membersOf(set, tools);
  const join = (from: readonly string[], arrow: string, label: string, to: readonly string[]): void => {
    for (const one of from)
      for (const other of to) edges.add(`${node(one)} ${arrow}|"${escaped(label)}"| ${node(other)}`);
  };

  for (const rule of policy.rules) {
    const [own, name] = [members(rule.tools), nameOf(rule)];
    const { prerequisite, ban, debt, thought } = rule.demands;
    join(rule.prerequisites.flatMap(members), "-->", name, own);
    join(members(prerequisite?.until), "--x", `${name} voids`, own);
    join(members(ban?.tool), "--x", `${name} bans`, own);
    join(members(ban?.until), "-->", `${name} lifts`, own);
    join(own, "-.->", `${name} owes`, members(debt?.tool));
    if (thought !== undefined) join([thought], "-->", name, own);
    if (prerequisite || ban || debt || thought !== undefined) continue;
    for (const tool of own) {
      node(tool);
      notes.get(tool)?.push(`${name}: ${rule.label}`);
    }
  }
  join(policy.finish.requires.flatMap(members), "-->", "finish.requires", [ANSWER]);
  join(members(policy.finish.terminal), "==>", "finish.terminal", [ANSWER]);

  const nodes = [...notes].map(([tool, lines]) =>
    tool === ANSWER ? 'answer(["answer"])' : `${node(tool)}["${[tool, ...lines].map(escaped).join("<br>")}"]`,
  );
  const marks = dead
    .filter((tool) => notes.has(tool))
    .map((tool) => `style ${node(tool)} stroke:#c00,stroke-width:3px`);
  return ["flowchart LR", ...[...nodes, ...edges, ...marks].map((line) => `  ${line}`)].join("\n");
}

function nameOf({ id, when, mode }: Rule): string {
  const marks = [when && "when", mode === "warn" && "warn"].filter(Boolean);
  return marks.length > 0 ? `${id} (${marks.join(", ")})` : id;
}
