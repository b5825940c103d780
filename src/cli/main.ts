#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { errorMessage } from "../json.ts";
import { printable } from "../printable.ts";
import { addAuditCommand } from "./audit.ts";
import { addCheckCommand } from "./check.ts";
import { addEvalCommand } from "./eval.ts";
import { addHookCommand } from "./hook.ts";
import { addInitCommand } from "./init.ts";
import { addLearnCommand } from "./learn.ts";
import { addMcpCommand } from "./mcp.ts";
import { addTestCommand } from "./test.ts";

/** 1 is kept for a finding: a failed scenario, a violation, a dead end. */
const UNUSABLE_INPUT = 2;

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };
const program = new Command("toolrail")
  .description("Make LLM agents follow rules about their tools.")
  .version(version)
  .showHelpAfterError("Add --help to see how it is used.")
  .enablePositionalOptions()
  .exitOverride();
for (const add of [
  addInitCommand,
  addTestCommand,
  addCheckCommand,
  addLearnCommand,
  addAuditCommand,
  addEvalCommand,
  addMcpCommand,
  addHookCommand,
])
  add(program);

// A reader such as `head` may close the pipe early, which is no fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

// Otherwise a module's `process.exit(0)` would pass for a clean result. The hook has exit codes of its own.
function reportUnfinished(): void {
  console.error("The command did not finish: a module that it ran ended the process, or awaits what never comes.");
  process.exitCode = UNUSABLE_INPUT;
}
program.hook("preAction", (_, command) => {
  if (command.name() !== "hook") process.on("exit", reportUnfinished);
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(printable(errorMessage(error)));
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : UNUSABLE_INPUT;
}
process.off("exit", reportUnfinished);

// A pool that the user's module opened, or a trial that ignored its time limit, would keep the process alive.
process.stdout.write("", () => setTimeout(() => process.exit(), 1000).unref());
