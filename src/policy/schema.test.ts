import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Ajv } from "ajv";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { parsePolicy } from "./parse-policy.ts";
import { policyJsonSchema } from "./schema.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const validate = new Ajv({ allowUnionTypes: true }).compile(policyJsonSchema());

/** Some tests install packages and build into their own folders. Those files are not ours. */
function filesIn(folder) {
  return readdirSync(join(ROOT, folder), { withFileTypes: true })
    .filter(({ name }) => name !== "node_modules" && !name.startsWith("."))
    .flatMap((entry) => (entry.isDirectory() ? filesIn(join(folder, entry.name)) : join(folder, entry.name)));
}

function yamlIn(file) {
  const text = readFileSync(join(ROOT, file), "utf8");
  if (file.endsWith(".yaml")) return [text];
  return [...text.matchAll(/```yaml\n(.*?)```/gs)].map(([, block]) => block);
}

/** A policy file, or the inline policies of a scenario file. */
function policiesIn(file) {
  return yamlIn(file)
    .map((text) => parse(text, { maxAliasCount: -1 }))
    .flatMap((top) => [top, top.policy, ...(top.scenarios ?? []).map(({ policy }) => policy)])
    .filter((policy) => policy?.version !== undefined);
}

describe("the JSON Schema", () => {
  it("accepts every policy in the repository", () => {
    const files = ["src", "test", "examples", "docs", "bench/airline", "bench/shop"]
      .flatMap(filesIn)
      .filter((file) => /\.(yaml|md)$/.test(file));
    const policies = ["README.md", ...files].flatMap((file) => policiesIn(file).map((policy) => ({ file, policy })));
    expect(policies.length).toBeGreaterThan(50);
    expect(policies.filter(({ policy }) => !validate(policy))).toEqual([]);
  });

  const rule = (text) => `{ version: 1, rules: { r: { ${text} } } }`;
  it.each([
    "{}",
    "{ version: 2 }",
    "{ version: 1, rule: {} }",
    "{ version: 1, rules: { 1st: { tools: pay, limit: 1 } } }",
    "{ version: 1, finish: { maxSteps: 0 } }",
    "{ version: 1, finish: { signal: { marker: END, values: [] } } }",
    "{ version: 1, priority: [search] }",
    "{ version: 1, facts: { a: { key: id } } }",
    "{ version: 1, facts: { a: { from: look, load: true } } }",
    "{ version: 1, facts: { a: { said: 'true', maxAge: 5m } } }",
    "{ version: 1, let: { free-bags: 1 } }",
    rule("tools: pay, origin: { args: to }"),
    rule("tools: pay, origin: { args: to, from: user, else: allow }"),
    rule("tools: pay"),
    rule("limit: 1"),
    rule("tools: [], limit: 1"),
    rule("tools: pay, limit: 1, approve: true"),
    rule("tools: pay, limit: -1"),
    rule("tools: pay, limit: { max: 1, scope: forever }"),
    rule("tools: pay, limit: 1, mode: off"),
    rule("tools: pay, after: [look, list]"),
    rule("tools: pay, after: { tool: look, sameAs: id }"),
    rule("tools: pay, after: { tool: look, maxAge: soon }"),
    rule("tools: pay, allow: 5"),
    rule("tools: pay, approve: false"),
    rule("tools: pay, noPii: [name]"),
  ])("rejects %s, as loading does", (text) => {
    expect(() => parsePolicy(text)).toThrow();
    expect(validate(parse(text))).toBe(false);
  });
});
