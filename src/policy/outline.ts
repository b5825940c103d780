import { type Mention, mayReadFact } from "../rules/mention.ts";
import type { Need } from "../rules/watchers.ts";
import { mentionsOfCalls } from "./compile-calls.ts";
import type { CompiledPolicy, Part } from "./policy.ts";

/** What a policy says, before the lists that are drawn from it. */
export type Sections = Omit<CompiledPolicy, "text" | "mentions" | "parts" | "locate">;

export function listMentions(sections: Sections): Mention[] {
  const { readOnly, calls, facts, rules, failure, success, priority, select, finish } = sections;
  const mentions: Mention[] = [
    ...rules.flatMap(({ id, kind, tools, when, template, mentions }): Mention[] => [
      { path: ["rules", id, "tools"], tools },
      { path: ["rules", id, "when"], expression: when, of: tools },
      ...(template?.expressions ?? []).map((expression) => ({ path: ["rules", id, "message"], expression, of: tools })),
      ...mentions.map((mention) => ({ ...mention, path: ["rules", id, kind, ...mention.path] })),
    ]),
    ...[...facts.values()].flatMap(({ name, mentions }) =>
      mentions.map((mention) => ({ ...mention, path: ["facts", name, ...mention.path] })),
    ),
    ...Object.entries({ failure, success }).flatMap(([key, conditions]) =>
      conditions.map(({ tools, expression }) => ({
        path: [key, ...(tools?.patterns ?? [])],
        tools,
        expression,
        isLate: true,
        ...(tools && { of: tools }),
      })),
    ),
    ...priority.map(({ tools }, index) => ({ path: ["priority", index, "tool"], tools })),
    ...[...(select?.groups ?? [])].map(([group, { tools }]) => ({ path: ["select", "groups", group, "tools"], tools })),
    { path: ["readOnly"], tools: readOnly },
    { path: ["select", "always"], tools: select?.always },
    ...finish.requires.map((tools) => ({ path: ["finish", "requires"], tools })),
    ...finish.claims.map(({ tools }) => ({ path: ["finish", "claims", ...tools.patterns], tools })),
    { path: ["finish", "terminal"], tools: finish.terminal },
    { path: ["finish", "check"], expression: finish.check },
  ];
  return [...mentions, ...mentionsOfCalls(calls, mentions)];
}

export function listParts({ facts, rules, think, select, finish }: Sections, mentions: readonly Mention[]): Part[] {
  const read = new Map<string, Need[]>();
  for (const { path, expression } of mentions) {
    // A refusal stands without its message.
    if (path[0] === "rules" && path[2] === "message") continue;
    const id = path[0] === "rules" ? String(path[1]) : path.slice(0, 2).join(".");
    const needs = read.get(id) ?? [];
    if (expression?.reads("context")) needs.push("context");
    if (expression?.reads("now")) needs.push("clock");
    if (expression?.reads("annotations")) needs.push("annotations");
    for (const fact of facts.values()) if (mayReadFact({ expression }, fact.name)) needs.push(...fact.needs);
    read.set(id, needs);
  }
  const settings: [id: string, stated: unknown, needs: Need[]][] = [
    ["think.incomplete", think?.hasSections, ["thoughts"]],
    ["think.maxInARow", think?.maxInARow, ["thoughts"]],
    ["select", select, ["selector", "turns"]],
    ["finish.requires", finish.requires.length, ["answers", "turns"]],
    ["finish.signal", finish.signal, ["answers"]],
    ["finish.table", finish.table, ["answers"]],
    ["finish.check", finish.check, ["answers"]],
    ["finish.claims", finish.claims.length, ["answers", "turns"]],
    ["finish.terminal", finish.terminal, ["answers", "turns"]],
    ["finish.maxSteps", finish.maxSteps, ["turns"]],
    ["finish.maxRefusals", finish.maxRefusals, ["turns"]],
  ];
  return [...rules, ...settings.flatMap(([id, stated, needs]) => (stated ? [{ id, needs }] : []))].map(
    ({ id, needs }) => ({
      id,
      needs: [...new Set([...needs, ...(read.get(id) ?? [])])],
    }),
  );
}
