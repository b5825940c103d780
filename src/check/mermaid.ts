import type { ToolSet } from "../expressions/tool-set.ts";
import type { AnyRule } from "../rules/kinds.ts";
import { ANSWER } from "./constraint.ts";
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
  const members = (set: ToolSet | undefined): readonly string[] => set?.list(tools) ?? [];
  const join = (from: readonly string[], arrow: string, label: string, to: readonly string[]): void => {
    for (const one of from)
      for (const other of to) edges.add(`${node(one)} ${arrow}|"${escaped(label)}"| ${node(other)}`);
  };

  for (const rule of policy.rules) {
    const [own, name] = [members(rule.tools), nameOf(rule)];
    if (rule.kind === "after") {
      join(members(rule.spec.tool), "-->", name, own);
      join(members(rule.spec.until), "--x", `${name} voids`, own);
    } else if (rule.kind === "notAfter") {
      join(members(rule.spec.tool), "--x", `${name} bans`, own);
      join(members(rule.spec.until), "-->", `${name} lifts`, own);
    } else if (rule.kind === "followedBy") join(own, "-.->", `${name} owes`, members(rule.spec.tool));
    else if (rule.kind === "think") join(policy.think ? [policy.think.tool] : [], "-->", name, own);
    else {
      for (const tool of own) {
        node(tool);
        notes.get(tool)?.push(`${name}: ${rule.kind === "limit" ? `limit ${rule.spec.max}` : rule.kind}`);
      }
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

function nameOf({ id, when, mode }: AnyRule): string {
  const marks = [when && "when", mode === "warn" && "warn"].filter(Boolean);
  return marks.length > 0 ? `${id} (${marks.join(", ")})` : id;
}
