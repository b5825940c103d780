import type { Command } from "commander";
import { addHostFlags, type McpFlags, POLICY_FLAG } from "./host-flags.ts";

export function addMcpCommand(program: Command): void {
  const mcp = program
    .command("mcp")
    .description("enforce a policy in front of a stdio MCP server")
    .usage("--policy <file> [options] -- <command...>")
    .argument("<command...>", "the server's program and its arguments")
    .requiredOption(...POLICY_FLAG);
  addHostFlags(mcp, "this process's memory")
    .option("--conversation <id>", "go on with this conversation in the store (default: a new one)")
    .action(async (command: string[], flags: McpFlags) => {
      const { runMcpCommand } = await import("./mcp-run.ts");
      await runMcpCommand(command, flags);
    });
}
