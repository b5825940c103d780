import type { Command } from "commander";
import type { InitFlags } from "./init-action.ts";

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("write a starter policy and scenarios from the agent's tools")
    .usage("[--out <folder>] (--tools <file> | -- <command...>)")
    .argument("[command...]", "a stdio MCP server to ask for its tools: its program and arguments")
    .option("--tools <file>", "the agent's tools: a file of names or definitions, or a module that exports `tools`")
    .option("--out <folder>", "where to write", ".")
    .addHelpText("after", "\nIt overwrites nothing. Exits 0 if the files were written, else 2.")
    .action(async (command: string[], flags: InitFlags) => {
      const { initAction } = await import("./init-action.ts");
      await initAction(command, flags);
    });
}
