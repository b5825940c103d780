import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { serveScripts } from "./scripted-api.mjs";

const BINARY = createRequire(import.meta.url).resolve(`@anthropic-ai/claude-agent-sdk-linux-${process.arch}/claude`);

/** Runs `claude -p`, with whatever hooks the project's settings hold. */
export async function run({ prompt, scripts, flags }) {
  const { url, sent } = await serveScripts(scripts);
  const args = ["-p", prompt, "--output-format", "json", "--permission-mode", "default", ...flags];
  const running = promisify(execFile)(BINARY, args, { env: { ...process.env, ANTHROPIC_BASE_URL: url } });
  running.child.stdin.end();
  return { sent, result: JSON.parse((await running).stdout) };
}
