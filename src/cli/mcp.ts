import type { Command } from "commander";
import { addHostFlags, type McpFlags, POLICY_FLAG } from "./host-flags.ts";

const add = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addMcpCommand(program: Command): void {
  const mcp = program
    .command("mcp")
    .description("enforce a policy in front of an MCP server: a program, or a Streamable HTTP endpoint")
    .usage("--policy <file> [options] (-- <command...> | --url <url>)")
    .argument("[command...]", "the server's program and its arguments")
    .requiredOption(...POLICY_FLAG)
    .option("--url <url>", "a remote server's endpoint")
    .option("--token-env <variable>", "send it this environment variable as a bearer token")
    .option("--header-env <name=variable>", "send it this environment variable as a header (repeatable)", add);
  addHostFlags(mcp, "this process's memory")
    .option("--conversation <id>", "go on with this conversation in the store (default: a new one)")
    .option("--per-process", "accept that limits and bans start anew with each start of the proxy")
    .action(async (command: string[], flags: McpFlags) => {
      const { runMcpCommand } = await import("./mcp-run.ts");
      await runMcpCommand(command, flags);
    });
}
