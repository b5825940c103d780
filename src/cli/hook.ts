import { type Command, Option } from "commander";
import { addHostFlags, type HookFlags, POLICY_FLAG } from "./host-flags.ts";

export function addHookCommand(program: Command): void {
  const hook = program
    .command("hook")
    .description("enforce a policy in Claude Code: answer one hook event from standard input")
    .usage("--policy <file> [--install] [options]")
    .option(...POLICY_FLAG)
    .option("--install", "add this command, with these flags, to Claude Code's settings")
    .addOption(new Option("--uninstall", "take it out again").conflicts("install"))
    .option("--settings <file>", "the settings to change (default: .claude/settings.json)");
  addHostFlags(hook, "~/.local/state/toolrail")
    .option("--no-protect", "let the agent change the policy, the settings and the state")
    .action(async (flags: HookFlags) => {
      if (flags.policy === undefined && !flags.uninstall)
        hook.error("error: required option '--policy <file>' not specified");
      const { runHookCommand } = await import("./hook-action.ts");
      await runHookCommand(flags);
    });
}
