import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { audit } from "../audit/index.ts";
import { loadPolicy } from "../node.ts";
import { ProgressLine } from "./audit-progress.ts";

const [POLICY, RUNS] = ["examples/audit/policy.yaml", "examples/audit/conversations.jsonl"];
const [clean, broken] = readFileSync(RUNS, "utf8").split("\n");
const folder = mkdtempSync(join(tmpdir(), "toolrail-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

function toolrail(args, input = "", policy = POLICY) {
  const command = ["--import", "tsx", "src/cli/main.ts", "audit", "--policy", policy, ...args];
  return spawnSync(process.execPath, command, { input, encoding: "utf8", maxBuffer: 1e8 });
}

test("prints counts by rule, then each violation, as the manual shows; and writes the page", () => {
  const html = join(folder, "new", "audit.html");
  const { status, stdout, stderr } = toolrail([RUNS, "--html", html]);
  const shown = /```text\n(.*?)```/s.exec(readFileSync("docs/audit.md", "utf8"))[1];
  expect(stdout.slice(0, shown.length)).toBe(shown);
  expect(stdout.match(/9 violations in/g)).toHaveLength(1);
  expect({ status, stderr }).toEqual({ status: 1, stderr: "" });
  expect(readFileSync(html, "utf8")).toContain("9 violations in 7 of 10 conversations");
});

test("prints as JSON what the library returns, however long", async () => {
  const file = join(folder, "many.jsonl");
  writeFileSync(file, `${broken}\n`.repeat(2000));
  const report = JSON.parse(toolrail([file, "--format", "json"]).stdout);
  expect(report.violations).toHaveLength(2000);
  expect(report).toEqual(await audit(loadPolicy(POLICY), file));
});

test("exits 0 on clean standard input, and marks rules that had nothing to judge", () => {
  const { status, stdout } = toolrail([], clean);
  expect(status).toBe(0);
  expect(stdout).toContain("No violation in 1 conversation (2 calls). 1 rule not checked.");
  expect(stdout).toContain(
    "0  refund-once\n           0              0  small-vouchers  (its tools were never called)\n",
  );
});

test("exits 2 when no rule's tool was called, and names those that were", () => {
  const input = JSON.stringify([{ role: "assistant", tool_calls: [{ name: "refundOrder", args: {} }] }]);
  const policy = join(folder, "once.yaml");
  writeFileSync(policy, "version: 1\nrules:\n  once: { tools: refund_order, limit: 1 }\n");
  const { status, stdout } = toolrail(["--format", "json"], input, policy);
  expect(status).toBe(2);
  expect(JSON.parse(stdout).inconclusive).toBe("No rule's tool was ever called. The recordings call refundOrder.");
});

test("prints the split, also on the page", () => {
  const html = join(folder, "split.html");
  const input = [clean, broken].map((line, index) =>
    JSON.stringify({ ...JSON.parse(line), rated: index ? "<bad>" : "good" }),
  );
  const { stdout } = toolrail(["--by", "rated", "--html", html], input.join("\n"));
  expect(stdout).toContain(
    "     <bad>    good  rated\n         1       1  conversations\n  1 (100%)  0 (0%)  any rule\n",
  );
  expect(readFileSync(html, "utf8")).toContain("<th>rated</th><td>&#60;bad&#62;</td><td>good</td>");
});

test("reports a bad line, audits the rest and exits 2", () => {
  const { status, stdout, stderr } = toolrail(["-"], `${clean}\noops\n${broken}\n`);
  expect(status).toBe(2);
  expect(stderr).toMatch(/^<stdin>:2: not valid JSON/);
  expect(stdout).toMatch(/^Incomplete.*<stdin>:3, conversation 2/s);
});

test("gives no report at all for input that it can't read", () => {
  const html = join(folder, "none.html");
  const { status, stdout, stderr } = toolrail(["biome.json", "--format", "json", "--html", html]);
  expect({ status, stdout, page: existsSync(html) }).toEqual({ status: 2, stdout: "", page: false });
  expect(stderr).toMatch(/^biome\.json:1: unknown format/);
});

test("does not write the page over a recording", () => {
  const file = join(folder, "run.jsonl");
  writeFileSync(file, clean);
  expect(toolrail(["--html", file, RUNS])).toMatchObject({ status: 2, stderr: expect.stringContaining(".html") });
  expect(readFileSync(file, "utf8")).toBe(clean);
});

test("takes a context, and keeps trace text from steering the terminal", () => {
  const policy = join(folder, "policy.yaml");
  writeFileSync(policy, 'version: 1\nrules:\n  staff: { tools: "*", allow: context.staff }\n');
  const input = JSON.stringify([{ role: "assistant", tool_calls: [{ name: "pay\x1b[2J\nNo violation", args: {} }] }]);
  const { status, stdout } = toolrail(["--context", '{"staff":false}'], input, policy);
  expect(status).toBe(1);
  expect(stdout).toContain("pay\\u001b[2J No violation({})");
});

test.each([
  [true, ["\r\x1b[KAuditing: 25%, 5 MB, 7 conversations, 1 violation", "\r\x1b[K"]],
  [false, []],
])("progress when the output is a terminal: %s", (isTTY, expected) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const written = [];
  const line = new ProgressLine({ isTTY, write: (text) => written.push(text) });
  for (const wait of [10, 300, 10]) {
    vi.advanceTimersByTime(wait);
    line.show({ bytes: 5e6, totalBytes: 2e7, conversations: 7, violations: 1 });
  }
  line.clear();
  expect(written).toEqual(expected);
});
