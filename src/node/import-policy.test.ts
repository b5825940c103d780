import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { builtApp } from "../../test/support/built-app.ts";
import { importTools } from "../check/import-tools.ts";
import { compiled } from "../policy/policy.ts";
import { importPolicy } from "./import-policy.ts";
import { loadPolicy } from "./load-policy.ts";

const outside = mkdtempSync(join(tmpdir(), "toolrail-policy-"));
afterAll(() => rmSync(outside, { recursive: true }));
const saved = (name, text) => {
  writeFileSync(join(outside, name), text);
  return join(outside, name);
};

describe("a policy as people keep it", () => {
  it("may keep anchors under x- keys", async () => {
    const text = "version: 1\nx-writes: &writes [refund, cancel]\nrules:\n  once: { tools: *writes, limit: 1 }\n";
    expect(compiled(await importPolicy(saved("anchors.yaml", text))).rules[0].tools.patterns).toEqual([
      "refund",
      "cancel",
    ]);
  });

  it("may be JSON with comments, whose strings and places stay as they are", () => {
    const rule = '"once": { "tools": "refund", "limit": 1, "message": "See https://a.example/*/b." }, // "x"';
    const text = `/* refunds\r\n */ {\r\n  // "version": 2,\r\n  "version": 1,\r\n  "rules": { ${rule}\r\n } }`;
    expect(compiled(loadPolicy(saved("commented.json", text))).rules[0].message).toBe("See https://a.example/*/b.");
    expect(() => loadPolicy(saved("commented.json", text.replace('"rules"', '"rule"')))).toThrow(/json:5:3: rule: /);
  });

  it("keeps what only looks like a comment in YAML", () => {
    const text = "{ version: 1, rules: { once: { tools: refund, limit: 1, message: See https://a.example/b } } }";
    expect(compiled(loadPolicy(saved("flow.yaml", text))).rules[0].message).toBe("See https://a.example/b");
  });

  it.each(["// refunds\nversion: 1\n", "{\n  // refunds\n  version: 1\n}", "version: 1\n// rules: {}\n"])(
    "names a comment as the cause in %j",
    (text) => expect(() => loadPolicy(saved("commented.yaml", text))).toThrow(/A comment in YAML starts with #/),
  );

  it("gives one syntax error a line, and names JSON Lines", () => {
    expect(() => loadPolicy(saved("lines.json", '{"version":1}\r\n{"version":1}'))).toThrow(
      /^[^\n]*:2:1: This is JSON Lines[^\n]*$/,
    );
    expect(() => loadPolicy(saved("after.json", '{"version":1} "rules": {"a": 1}'))).toThrow(/^[^\n]*:1:15: [^\n]*$/);
  });

  it("writes out both meanings of a list of prerequisites", () => {
    const text =
      "version: 1\nrules:\n  look: { tools: refund, after: [{ tool: get_order, same: id }, { tool: get_user }] }";
    expect(() => loadPolicy(saved("two.yaml", text))).toThrow(
      "For all, write one rule each: `after: { tool: get_order, same: id }` and `after: { tool: get_user }`. " +
        "For any, write `after: { tool: [get_order, get_user] }`.",
    );
  });

  it("is refused by its size, unread", () => {
    // Reading it would give another message, since it is not UTF-8.
    const file = saved("huge.yaml", Buffer.from([0xff]));
    truncateSync(file, 600e6);
    expect(() => loadPolicy(file)).toThrow("huge.yaml: This is longer than the limit of 1000000 characters.");
  });
});

it("reads a tools file of up to 32 MB, however deep its schemas", async () => {
  const deep = Array.from({ length: 40 }).reduce((inner) => ({ properties: { inner } }), {});
  const tools = ["a", "b"].map((name) => ({ name, description: "x".repeat(2e6), parameters: deep }));
  const file = saved("tools.json", JSON.stringify(tools));
  expect(await importTools(file)).toHaveLength(2);
  await expect(importTools(saved("twice.json", JSON.stringify([...tools, "a"])))).rejects.toThrow(
    'twice.json: [2]: The tool "a" is defined twice.',
  );
  truncateSync(file, 34e6);
  await expect(importTools(file)).rejects.toThrow("limit of 32 MB");
});

describe("a policy module, with the built command", () => {
  const app = builtApp();
  afterAll(app.remove);
  const main = join(app.installed, "dist/cli/main.js");
  const toolrail = (...args) => app.node(main, ...args);
  app.write("limit.ts", "export enum Limit { Most = 100 }");
  app.write(
    "policy.ts",
    `import { definePolicy } from "toolrail";
    import { Limit } from "./limit.js";
    console.log("loading");
    setInterval(() => {}, 1000);
    export const tools = ["pay"] as const;
    export default definePolicy({ version: 1, rules: { small: { tools: "pay", allow: ({ args }) => Number(args.amount) <= Limit.Most } } });`,
  );

  it("is checked against its own tools, with its logs off standard output and its timer ignored", () => {
    const { status, stdout, stderr } = toolrail("check", "policy.ts", "--format", "json");
    expect([status, JSON.parse(stdout).errors, stderr]).toEqual([0, [], "loading\n"]);
  });

  it("plays scenarios", () => {
    const steps = "[{ call: pay, args: { amount: 100 } }, { call: pay, args: { amount: 101 }, refused: [small] }]";
    app.write("tests/good.yaml", `{ policy: ../policy.ts, tools: [pay], scenarios: [{ name: a, steps: ${steps} }] }`);
    app.write("tests/bad.yaml", `{ policy: ../policy.ts, tools: [pays], scenarios: [{ name: a, steps: ${steps} }] }`);
    expect(toolrail("test", "tests/good.yaml", "tests/bad.yaml")).toMatchObject({
      stdout: "1 passed, 0 failed\n",
      stderr: expect.stringContaining('tests/bad.yaml:1:11: rules.small.tools: The agent has no tool "pay".'),
    });
  });

  it.each([
    ["plain.mjs", "export const policy = POLICY;"],
    ["plain.cjs", "module.exports = POLICY;"],
    ["named.cjs", 'module.exports = { policy: require("toolrail").definePolicy(POLICY) };'],
  ])("audits under %s", (name, text) => {
    app.write(name, text.replace("POLICY", '{ version: 1, rules: { never: { tools: "pay", allow: () => false } } }'));
    const call = { id: "1", type: "function", function: { name: "pay", arguments: "{}" } };
    const result = { role: "tool", tool_call_id: "1", content: "ok" };
    app.write("chat.json", JSON.stringify([{ role: "assistant", tool_calls: [call] }, result]));
    expect(toolrail("audit", "--policy", name, "chat.json")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("never"),
    });
  });

  it.each([
    ["export const other = 1;", "wrong.mjs: This module exports no policy."],
    ["export default { version: 1, rule: {} };", 'wrong.mjs: rule: Unknown key. Did you mean "rules"?'],
    ['throw new Error("no key");', "wrong.mjs: This module failed to load: no key"],
  ])("says what is wrong with %s", (text, message) => {
    app.write("wrong.mjs", text);
    expect(toolrail("mcp", "--policy", "wrong.mjs", "--", "absent")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  });

  it("asks for tsx where Node can't read the TypeScript", () => {
    mkdirSync(join(outside, "bare"));
    const file = saved("bare/policy.ts", "enum Version { One = 1 }\nexport default { version: Version.One };");
    const { stderr } = spawnSync(process.execPath, [main, "check", file], { encoding: "utf8", env: {} });
    expect(stderr).toContain("npm install -D tsx");
  });
});
