import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, it } from "vitest";

const MAIN = fileURLToPath(new URL("main.ts", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "toolrail-main-"));
afterAll(() => rmSync(folder, { recursive: true }));
const event = { hook_event_name: "PreToolUse", session_id: "s", tool_use_id: "t", tool_name: "Bash", tool_input: {} };

it.each([
  ["audit", "process.exit(0);", /ended the process/],
  ["audit", "await new Promise(() => {});", /did not finish/],
  ["hook", "process.exit(0);", /could not check the rules: a module ended the process/],
])("%s exits 2 under a policy module that runs %s", (command, source, message) => {
  const policy = join(folder, "policy.mjs");
  writeFileSync(policy, source);
  const { status, stderr } = spawnSync(process.execPath, ["--import", "tsx", MAIN, command, "--policy", policy], {
    input: JSON.stringify({ ...event, cwd: folder }),
    env: { ...process.env, XDG_STATE_HOME: folder },
    encoding: "utf8",
  });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
});
