import { z } from "zod";
import type { ShapeChecker } from "../documents/check-shape.ts";
import { Fault } from "../expressions/expression.ts";
import { isGlob, type NamedCall, type NamedCalls, ToolSet } from "../expressions/tool-set.ts";
import { isRecord } from "../json.ts";
import type { Mention } from "../rules/mention.ts";
import { hasPrecedence, type Rule } from "../rules/rule.ts";
import { CALL_VARIABLES, expression, toolPatterns } from "../rules/schemas.ts";

const NAME = /^[A-Za-z][\w-]*$/;

const namedCallSchema = z.strictObject({
  tool: toolPatterns.describe("The real tool: a name, a glob, or a list of them."),
  when: expression(CALL_VARIABLES, "boolean").optional().describe("Only calls for which this is true have the name."),
  example: z.record(z.string(), z.json()).optional().describe("The arguments of one such call, for a refusal's fix."),
});

export const callsSchema = z
  .record(z.string().regex(NAME), namedCallSchema)
  .describe("Names for some calls of a tool. Each can stand where a tool's name does.");

/** A call with a mistake keeps its name, so that each use of it is not reported too. */
export function compileCalls(written: unknown, thinkTool: string | undefined, checker: ShapeChecker): NamedCalls {
  const calls = new Map<string, NamedCall>();
  if (written === undefined) return calls;
  if (!isRecord(written)) {
    checker.report(["calls"], "Expected a map from a name to a call, such as `change: { tool: [Edit, Write] }`.");
    return calls;
  }
  for (const [name, entry] of Object.entries(written)) {
    const path = ["calls", name];
    if (!NAME.test(name)) checker.report(path, "A call's name is a letter, then letters, digits, - or _.", true);
    if (name === thinkTool) checker.report(path, "This is the think tool's name. Choose another.", true);
    const { tool = [], when, example } = checker.check(namedCallSchema, entry, path) ?? {};
    for (const other of tool.filter((pattern) => Object.hasOwn(written, pattern))) {
      const message =
        other === name
          ? "A named call can't share its tool's name. Choose another."
          : `"${other}" is a named call. Name a real tool here, and list both calls where you use them.`;
      checker.report([...path, "tool"], message);
    }
    const call = { name, tools: new ToolSet(tool, thinkTool), when, example };
    checkExample(call, checker);
    calls.set(name, call);
  }
  return calls;
}

/** A model that follows a fix which is not this call would be refused for ever. */
function checkExample({ name, tools, when, example }: NamedCall, checker: ShapeChecker): void {
  const [tool] = tools.patterns;
  if (!example || when?.source === undefined || tool === undefined || isGlob(tool)) return;
  if (when.paths.some(([variable]) => variable !== "args" && variable !== "tool")) return;
  const holds = when.test({ tool, args: example });
  if (holds === true) return;
  const why = holds instanceof Fault ? `fails on it: ${holds.message}` : "is false of it";
  checker.report(["calls", name, "example"], `This example is not a call of ${name}: \`when\` ${why}.`);
}

/** The places that are about whole tools: which are offered, and which toolrail may call itself. */
export function checkWholeTools(mentions: readonly Mention[], rules: readonly Rule[], checker: ShapeChecker): void {
  const firsts = new Set(rules.filter(hasPrecedence).map(({ id }) => id));
  for (const { path, tools } of mentions) {
    const [section, key] = path;
    const isFirst = section === "rules" && firsts.has(String(key));
    const isTerminal = section === "finish" && key === "terminal";
    if (!isFirst && !isTerminal && !["priority", "select", "readOnly"].includes(String(section))) continue;
    const place = isFirst ? "first" : isTerminal ? "finish.terminal" : section;
    for (const { name } of tools?.calls ?? [])
      checker.report(path, `"${name}" is a named call, and \`${place}\` takes only whole tools.`);
  }
}

/** The definitions, and each `when` again wherever its call is named: that part of the policy reads what it reads. */
export function mentionsOfCalls(calls: NamedCalls, uses: readonly Mention[]): Mention[] {
  return [
    ...[...calls.values()].flatMap(({ name, tools, when, example }): Mention[] => [
      { path: ["calls", name, "tool"], tools },
      { path: ["calls", name, "when"], expression: when, of: tools },
      { path: ["calls", name, "example"], argumentNames: example && Object.keys(example), of: tools },
    ]),
    ...uses.flatMap(
      ({ path, tools }) => tools?.calls.map(({ when }) => ({ path, expression: when, isLate: true })) ?? [],
    ),
  ];
}
