import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";

const MAIN = fileURLToPath(new URL("main.ts", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "toolrail-"));
writeFileSync(join(folder, "policy.yaml"), "version: 1\nrules:\n  once: { tools: pay, limit: 1 }\n");

function toolrailTest(...files: string[][]) {
  const paths = files.map((steps, index) => {
    const lines = [
      "policy: policy.yaml",
      "tools: [pay]",
      "scenarios:",
      "  - name: twice",
      "    steps:",
      ...steps.map((step) => `      - ${step}`),
    ];
    writeFileSync(join(folder, `${index}.yaml`), lines.join("\r\n"));
    return join(folder, `${index}.yaml`);
  });
  return spawnSync(process.execPath, ["--import", "tsx", MAIN, "test", ...paths], { encoding: "utf8" });
}

it("exits 0 when all pass", () => {
  expect(toolrailTest(["{ call: pay }", "{ call: pay, refused: [once] }"])).toMatchObject({
    status: 0,
    stdout: "1 passed, 0 failed\n",
  });
});

it("exits 1, with the place and both values of each failure", () => {
  const wrong = [
    ["{ call: pay }", "{ call: pay }"],
    ["{ call: pay, asked: approve }"],
    ["{ call: pay, warned: [once] }"],
    ["{ call: pay, ends: final }"],
    ["{ call: pay }", "{ call: pay, refused: [once], fix: [{ tool: pay }] }"],
    ["{ plan: { blocked: [pay] } }"],
    ["{ plan: { forced: pay } }"],
    ["{ plan: { mayFinish: false } }"],
    ["{ answer: Done., retry: [once] }"],
    ["{ answer: Done., signal: YES }"],
    ["{ answer: Done., capped: true }"],
    ["{ answer: '' }"],
  ];
  const { status, stdout } = toolrailTest(...wrong);
  expect(stdout).toMatch(/0\.yaml:7 twice\n {2}step 2, pay: refused\n +expected: \[\]\n +actual: +\["once"\]/);
  expect(stdout).toMatch(/\n0 passed, 12 failed\n$/);
  expect(status).toBe(1);
});

it("exits 2 on an unusable file, and still plays the others", () => {
  const { status, stdout, stderr } = toolrailTest(
    ["{ call: pay, refuse: [once] }", "{ anser: Done. }"],
    ["{ call: pay }"],
  );
  expect(stderr).toMatch(/0\.yaml:6:22: .*Did you mean "refused"\?\n.*0\.yaml:7:9: .*Did you mean "answer"\?/);
  expect([status, stdout]).toEqual([2, "1 passed, 0 failed\n"]);
});

it("exits 2 when given no file", () => {
  expect(toolrailTest().status).toBe(2);
});

it.each([
  ["policy.yaml", /^[^\n]*policy\.yaml:1:1: This is a policy[^\n]*\n$/],
  ["policy.ts", /^[^\n]*policy\.ts: This is a module[^\n]*\n$/],
])("says so when given %s", (name, message) => {
  const command = ["--import", "tsx", MAIN, "test", join(folder, name)];
  expect(spawnSync(process.execPath, command, { encoding: "utf8" })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
});
