import { type Command, Option } from "commander";

export interface McpFlags {
  readonly policy: string;
  readonly context?: string;
  readonly store?: string;
  readonly conversation?: string;
  readonly log?: string;
  readonly mode?: "enforce" | "warn";
  readonly unenforced?: string[];
  readonly otherTools?: string[];
}

function addNames(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...list.split(/[\s,]+/).filter(Boolean)];
}

export function addMcpCommand(program: Command): void {
  program
    .command("mcp")
    .description("enforce a policy in front of a stdio MCP server")
    .usage("--policy <file> [options] -- <command...>")
    .argument("<command...>", "the server's program and its arguments")
    .requiredOption("--policy <file>", "the policy: YAML, JSON, or a module that exports it")
    .option("--context <json|file>", "what rules see as `context`: a JSON object, or a JSON or YAML file")
    .option("--store <file|url>", "a SQLite file or a postgres:// URL (default: this process's memory)")
    .option("--conversation <id>", "go on with this conversation in the store (default: a new one)")
    .option("--log <file>", "append every decision to this JSONL file")
    .addOption(
      new Option("--mode <mode>", "warn reports what it would refuse, and runs it").choices(["enforce", "warn"]),
    )
    .option("--unenforced <ids>", "rules to leave out, which need turns or answers (comma-separated)", addNames)
    .option("--other-tools <names>", "tools in the policy that this server may not list (comma-separated)", addNames)
    .action(async (command: string[], flags: McpFlags) => {
      const { runMcpCommand } = await import("./mcp-run.ts");
      await runMcpCommand(command, flags);
    });
}
