import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { definePolicy, InputError, parsePolicy } from "../index.ts";
import { loadPolicy } from "../node.ts";
import { compilePolicy } from "./compile-policy.ts";

function errorOf(load: () => unknown): InputError {
  try {
    load();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
  throw new Error("It loaded.");
}

const messageOf = (text: string) => errorOf(() => parsePolicy(text, { file: "p.yaml" })).message;
const withRule = (rule: string) => `version: 1\nrules:\n  r: ${rule}\n`;

describe("a bad policy", () => {
  it("gives every mistake at once, each with its place and the nearest name", () => {
    const text = [
      "version: 1",
      "nmae: x",
      "rules:",
      "  a: { tool: pay, after: check }",
      "  b:",
      "    tools: pay",
      "    after: { tool: x, sam: id }",
    ];
    expect(messageOf(text.join("\n")).split("\n")).toEqual([
      'p.yaml:2:1: nmae: Unknown key. Did you mean "name"?',
      'p.yaml:4:8: rules.a.tool: Unknown key. Did you mean "tools"?',
      'p.yaml:7:23: rules.b.after.sam: Unknown key. Did you mean "same"?',
    ]);
  });

  it.each([
    ["{ tools: pay, after: [a, b] }", /one rule each: `after: a` and `after: b`.*`after: \{ tool: \[a, b\] \}`/],
    ["{ tools: pay, followedBy: [a, b] }", /`followedBy: \{ tool: \[a, b\] \}`/],
    ["{ tools: pay, after: }", /Expected a tool's name/],
    ["{ tools: pay }", /needs one of: after, notAfter/],
    ["{ tools: pay, limit: 1, approve: true }", /has limit and approve. Write one rule for each/],
    ["{ limit: 1 }", /rules.r.tools: This key is required/],
    ["{ tools: [], limit: 1 }", /must not be empty/],
    ["{ tools: 'pay?', limit: 1 }", /only wildcard is \*/],
    ["{ tools: 'pay, refund', limit: 1 }", /as a list/],
    ["{ tools: pay, limit: -1 }", /at least 0/],
    ["{ tools: pay, limit: { max: 1, scope: Turn } }", /Did you mean "turn"/],
    ["{ tools: pay, limit: { max: 1, within: 1d } }", /write the scope out/],
    ["{ tools: pay, limit: { max: 1, scope: shared } }", /Add a top-level `name`/],
    ["{ tools: pay, after: { tool: a, maxAge: 5 } }", /30s, 5m, 2h or 1d/],
    ["{ tools: pay, after: { tool: a, scope: turn, earlierTurn: true } }", /Remove `scope: turn` or `earlierTurn`/],
    ["{ tools: pay, after: { tool: a, where: prior.status == 1 } }", /as in prior.result.status/],
    ["{ tools: pay, notAfter: { tool: a, where: args.x } }", /no `args` here: this expression sees prior, context/],
    ["{ tools: pay, first: turn, when: args.x }", /this expression sees context/],
    ["{ tools: pay, allow: contxt.ok }", /Did you mean `context`/],
    ["{ tools: pay, allow: args.x = 1 }", /Compare with ==/],
    ["{ tools: pay, allow: \"'yes'\" }", /must give true or false/],
    ["{ tools: pay, allow: \"args.x.matches('(')\" }", /missing closing/],
    ["{ tools: pay, approve: false }", /Expected true; found false/],
    ["{ tools: pay, noPii: [emial] }", /Did you mean "email"/],
    ["{ tools: think, think: true }", /can't need a thought/],
    ["{ tools: *_order, limit: 1 }", /put it in quotes/],
    ["{ tools: pay, allow: !context.banned }", /leading ! as a tag/],
    ["{ tools: pay, allow: ! context.banned }", /leading ! as a tag/],
    ["{ tools: pay, limit: 1, limit: 9 }", /"limit" stands twice/],
  ])("%s", (rule, expected) => {
    expect(messageOf(withRule(rule))).toMatch(expected);
    expect(messageOf(withRule(rule))).toMatch(/^p\.yaml:3:\d+: [^\n]*$/);
  });

  it.each([
    ["", /starts with `version: 1`/],
    ["```yaml\nversion: 1\n```\n", /p.yaml:1:1: Remove the Markdown fence/],
    ["version:\u00a01", /p.yaml:1:9: This is a no-break space/],
    ["version: 1\nrules:\n\ta: 1", /p.yaml:3:1: This line is indented with a tab/],
    ["version: 2", /reads policy format 1/],
    ["version: 1\n---\nversion: 1", /p.yaml:2:1: A second YAML document/],
    ["version: 1\nselect: { always: a }", /`groups`, or at most `max`/],
    ["version: 1\nrules:\n  __proto__: { tools: a, limit: 1 }", /id is a letter/],
    [`version: 1\n# ${"x".repeat(1_000_000)}`, /limit of 1000000 characters/],
    ["[".repeat(900_000), /p.yaml:1:3\d: .*limit of 32 levels/],
    ["- ".repeat(400_000), /p.yaml:1:\d\d: .*limit of 32 levels/],
    [withRule(`{ tools: a, allow: "${"true && ".repeat(2000)}true" }`), /limit of 10000 characters/],
  ])("document %#", (text, expected) => {
    expect(messageOf(text)).toMatch(expected);
  });

  it("names tools and arguments that the agent lacks", () => {
    const tools = [
      { name: "plan_details", schema: z.object({ plan_id: z.string() }) },
      { type: "function", function: { name: "enroll", parameters: { properties: { plan_id: {} } } } },
    ];
    const rules = {
      a: { tools: "enrol", limit: 1 },
      b: { tools: "enroll", after: { tool: "plan_details", same: "planId" } },
      c: { tools: "modify_*", limit: 1 },
      d: { tools: "enroll", allow: "args.plan == 'gold'" },
    };
    expect(
      errorOf(() => compilePolicy({ version: 1, rules }, { tools })).problems.map(({ message }) => message),
    ).toEqual([
      'The agent has no tool "enrol". Did you mean "enroll"?',
      'plan_details has no argument "planId". Did you mean "plan_id"?',
      'enroll has no argument "planId". Did you mean "plan_id"?',
      '"modify_*" matches no tool. Choose from: plan_details, enroll.',
      'enroll has no argument "plan". Did you mean "plan_id"?',
    ]);
  });

  it("refuses an async function, whose promise would count as an answer", () => {
    const rules = { a: { tools: "pay", allow: async () => true } };
    expect(errorOf(() => compilePolicy({ version: 1, rules })).message).toMatch(/must be synchronous/);
  });
});

describe("a policy file", () => {
  const folder = mkdtempSync(join(tmpdir(), "toolrail-"));
  const clean =
    "version: 1\nrules:\n  once:\n    tools: pay\n    message: >-\n      Pay only\n      once.\n    limit: 1\n";
  const saved = (content: string | Buffer) => {
    writeFileSync(join(folder, "policy.yaml"), content);
    return join(folder, "policy.yaml");
  };
  const { prompt } = definePolicy({
    version: 1,
    rules: { once: { tools: "pay", message: "Pay only once.", limit: 1 } },
  });

  it.each([
    ["clean", clean],
    ["with CRLF and a BOM", `\uFEFF${clean.replaceAll("\n", "\r\n")}`],
    ["with CR alone", clean.replaceAll("\n", "\r")],
    ["with blank lines around it", `\n\n${clean}\n\n`],
    ["as JSON", '{"$schema":"x","version":1,"rules":{"once":{"tools":"pay","message":"Pay only once.","limit":1}}}'],
  ])("reads the same %s", (_, content) => {
    expect(loadPolicy(saved(content)).prompt).toBe(prompt);
    expect(loadPolicy(pathToFileURL(saved(content))).prompt).toBe(prompt);
  });

  it("names the cause when it can't be read", () => {
    expect(() => loadPolicy(saved(Buffer.from(`\uFEFF${clean}`, "utf16le")))).toThrow(/policy.yaml: This is not UTF-8/);
    expect(() => loadPolicy(join(folder, "absent.yaml"))).toThrow(/absent.yaml: There is no such file/);
    expect(() => loadPolicy(folder)).toThrow(/a folder/);
  });
});
