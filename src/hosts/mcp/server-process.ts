import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { SetupError } from "../../errors.ts";
import { errorMessage } from "../../json.ts";

export interface ServerProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Its exit code, or the signal that ended it. */
  readonly exited: Promise<number | string>;
  /** Closes its input, as MCP asks, and sends SIGTERM after `graceMs`, then SIGKILL. */
  stop(graceMs: number): void;
}

/** Under the two seconds that the official clients give the proxy itself between SIGTERM and SIGKILL. */
const KILL_AFTER_MS = 1000;
const LAST_OUTPUT_MS = 500;

export async function startServer([command, ...args]: readonly string[]): Promise<ServerProcess> {
  if (!command) throw new SetupError("Name the MCP server's command, as in: toolrail mcp --policy FILE -- COMMAND...");
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn").catch((cause) => {
    const reason = cause.code === "ENOENT" ? "there is no such program" : errorMessage(cause);
    throw new SetupError(`Cannot start the MCP server "${command}": ${reason}.`, { cause });
  });
  const exited = new Promise<number | string>((resolve) => {
    child.once("exit", (code, signal) => {
      // A process that the server started may keep the pipe open.
      setTimeout(() => child.stdout.destroy(), LAST_OUTPUT_MS).unref();
      resolve(code ?? String(signal));
    });
  });
  return {
    stdin: child.stdin,
    stdout: child.stdout,
    exited,
    stop(graceMs) {
      child.stdin.end();
      setTimeout(() => child.kill("SIGTERM"), graceMs).unref();
      setTimeout(() => child.kill("SIGKILL"), graceMs + KILL_AFTER_MS).unref();
    },
  };
}
