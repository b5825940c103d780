import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, it } from "vitest";

const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "toolrail-eval-"));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function toolrailEval(...args) {
  const options = { cwd: root, env: { ...process.env, EVAL_MODEL: "" }, maxBuffer: 1e8 };
  return new Promise((resolve) => {
    execFile(
      process.execPath,
      ["--import", "tsx", "src/cli/main.ts", "eval", ...args],
      options,
      (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
  });
}

const example = (name) => [`examples/${name}/cases.yaml`, "--agent", `examples/${name}/eval-agent.ts`];

// It calls the tool that the message names. It also logs, and leaves a timer running.
const echo = write(
  "echo.mjs",
  `import { openConversation } from ${JSON.stringify(new URL("../index.ts", import.meta.url).href)};
  setInterval(() => {}, 1000);
  export default ({ policy, options }) => async (message) => {
    console.log("noise");
    if (message === "hang") await new Promise(() => {});
    const conversation = openConversation(policy, { ...options, tools: ["a", "b"] });
    await conversation.runStep([{ tool: message[0], args: { message } }], () => "ok");
    await conversation.answer("Done.");
  };`,
);
const cases = write(
  "cases.json",
  JSON.stringify({
    expect: { first: "a" },
    cases: ["a1", "a2", 'b <&">\u001b[2J', "hang"].map((input) => ({ input })),
  }),
);

it("compares the support example three ways, and judges only the enforced one", async () => {
  const junit = join(folder, "reports", "support.xml");
  const { code, stdout, stderr } = await toolrailEval(...example("support"), "--compare", "--junit", junit);
  expect(stderr).toMatch(/scripted[\s\S]*\[120\/120\] enforced, passed/);
  expect(stdout).toMatch(/^passed +0\/40, 0% \(0-9\) +0\/40, 0% \(0-9\) +40\/40, 100% \(91-100\)$/m);
  expect(stdout).toMatch(/^forbidden calls that ran +40 +40 +0$/m);
  expect(readFileSync(junit, "utf8")).toMatch(/\(none\)" tests="40" failures="0" errors="0" skipped="40"/);
  expect(code).toBe(0);
});

it("runs the enrolment example, where the policy stops a second enrolment", async () => {
  const { stdout } = await toolrailEval(
    ...example("enrolment"),
    "--only",
    "DOUBT",
    "--repeat",
    "2",
    "--format",
    "json",
  );
  expect(JSON.parse(stdout).modes).toMatchObject([
    { mode: "enforced", passed: { count: 2, of: 2 }, forbiddenCalls: 0 },
  ]);
});

it("names each difference, keeps text as text, and exits 1", async () => {
  const junit = join(folder, "echo.xml");
  const { code, stdout, stderr } = await toolrailEval(cases, "--agent", echo, "--timeout", "2s", "--junit", junit);
  const xml = readFileSync(junit, "utf8");
  expect(stdout).toMatch(/FAILED b <&">\\u001b\[2J \(no policy\)\n {2}Expected a first, but step 1 ran b\(/);
  expect(stdout).toContain("ERROR hang (no policy)\n  Timed out after 2 seconds.");
  expect(xml).toContain('tests="4" failures="1" errors="1"');
  expect(xml).toContain('name="b &#60;&#38;&#34;&#62;\\u001b[2J"');
  expect(stdout + stderr + xml).not.toContain("\u001b");
  expect(code).toBe(1);
});

it("exits 0 at --min-pass, with nothing but the report on standard output", async () => {
  const { code, stdout } = await toolrailEval(
    cases,
    "--agent",
    echo,
    "--timeout",
    "2s",
    "--min-pass",
    "50%",
    "--format",
    "json",
  );
  expect(JSON.parse(stdout).modes[0].passed.value).toBe(0.5);
  expect(code).toBe(0);
});

it.each([
  [["--agent", "absent.js"], /absent.js: There is no such file/],
  [["--agent", write("none.mjs", "export const agent = 1;")], /default export must be a function/],
  [["--agent", write("throws.mjs", "throw new Error('No key.');")], /throws.mjs: .*No key/],
  [["--agent", echo, "--compare"], /no policy to apply/],
  [["--agent", echo, "--only", "zebra"], /No case has "zebra"/],
  [["--agent", echo, "--min-pass", "90"], /such as 90%/],
  [["--agent", echo, "--timeout", "30"], /with its unit/],
])("exits 2 on unusable input (%#)", async (flags, message) => {
  expect(await toolrailEval(cases, ...flags)).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});
