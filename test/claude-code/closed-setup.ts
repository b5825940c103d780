import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** Only the copy that `npm ci` installs in this folder is ever run. CI insists on it, so that these tests can't skip. */
export const noClaudeCode = !process.env.TOOLRAIL_TEST_CLAUDE_CODE && !existsSync(here("node_modules"));
export const NEEDS = "(needs npm ci in test/claude-code)";

const SWITCHED_OFF = [
  "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
  "DISABLE_TELEMETRY",
  "DISABLE_ERROR_REPORTING",
  "DISABLE_AUTOUPDATER",
  "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
];

/**
 * Runs a program of this folder in a network namespace that has loopback alone, with no inherited environment, an empty
 * home and a dummy key. It gets `job`, may call `serve`'s functions, and what it returns is the result.
 */
export async function runClosed(program: string, { cwd, home }, job: object, serve = {}) {
  const folders = { HOME: home, CLAUDE_CONFIG_DIR: join(home, "config"), CLAUDE_CODE_TMPDIR: join(home, "tmp") };
  for (const folder of [cwd, ...Object.values(folders)]) mkdirSync(folder, { recursive: true });
  const env = {
    ...folders,
    ...Object.fromEntries(SWITCHED_OFF.map((name) => [name, "1"])),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin:/sbin`,
    ANTHROPIC_API_KEY: "dummy",
    npm_config_update_notifier: "false",
  };
  const inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", process.execPath, here("inside.mjs"), program];
  const child = spawn("unshare", ["--map-root-user", "--net", ...inside], {
    cwd,
    env,
    stdio: ["ignore", "inherit", "inherit", "ipc"],
    timeout: 300_000,
  });
  let outcome: { result?: unknown } | undefined;
  child.on("message", async ({ id, name, args, ...last }) => {
    if (name === undefined) outcome = last;
    else child.send({ id, value: await (name === "job" ? job : serve[name](...args)) }, () => {});
  });
  const [code, signal] = await once(child, "close");
  if (!outcome) throw new Error(`${program} ended with ${signal ?? code} in the closed set-up.`);
  return outcome.result;
}
