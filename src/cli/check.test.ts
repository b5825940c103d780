import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, it } from "vitest";

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "toolrail-check-"));
afterAll(() => rmSync(folder, { recursive: true }));

const manual = readFileSync(fromRoot("docs/check.md"), "utf8");
const blocks = (language) =>
  [...manual.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map(([, block]) => block);

function check(policy, tools, ...flags) {
  writeFileSync(join(folder, "policy.yaml"), policy);
  if (tools) writeFileSync(join(folder, "tools.json"), JSON.stringify(tools));
  const command = [fromRoot("node_modules/tsx/dist/cli.mjs"), fromRoot("src/cli/main.ts"), "check", "policy.yaml"];
  if (tools) command.push("--tools", "tools.json");
  return spawnSync(process.execPath, [...command, ...flags], { cwd: folder, encoding: "utf8" });
}

const enrolment = [
  readFileSync(fromRoot("examples/enrolment/policy.yaml"), "utf8"),
  ["list_insurance_plans", "get_plan_details", "enroll_in_plan"],
];

it("prints a dead end as the manual shows it, and exits 1", () => {
  expect(check(blocks("yaml")[0], ["log_in", "transfer"])).toMatchObject({
    status: 1,
    stdout: blocks("text")[0],
    stderr: "",
  });
});

it("explains a sound policy, and exits 0", () => {
  const { status, stdout } = check(...enrolment, "--explain");
  expect(status).toBe(0);
  expect(stdout).toContain("Before enroll_in_plan, call get_plan_details");
  expect(stdout).toContain(blocks("text")[1]);
});

it("keeps standard output for a graph", () => {
  expect(check(...enrolment, "--graph")).toMatchObject({
    status: 0,
    stdout: blocks("mermaid")[0],
    stderr: expect.stringMatching(/^Coverage:.*0 errors, 0 warnings\n$/s),
  });
});

it("prints JSON", () => {
  const { status, stdout } = check(blocks("yaml")[0], ["login", "transfer"], "--format", "json");
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    errors: [{ code: "unknown-name", file: "policy.yaml", line: 3 }],
    warnings: [],
  });
});

it("exits 2 on a file that it can't use", () => {
  expect(check(enrolment[0], { messages: [] })).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(/^tools.json:1:1: Found no tools/),
  });
});

it("shows a policy's own mistakes with no tools file, and never passes without one", () => {
  expect(check("version: 1\nrule: {}\n")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/:2:1: .*"rules"/),
  });
  expect(check(enrolment[0])).toMatchObject({ status: 2, stderr: expect.stringMatching(/loads.*add --tools/) });
});
