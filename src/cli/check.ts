import { type Command, Option } from "commander";
import type { CheckFlags } from "./check-action.ts";

export function addCheckCommand(program: Command): void {
  program
    .command("check")
    .description("show which rules cover each tool, and find unknown names, dead ends and writes with no rule")
    .argument("<policy>", "the policy: YAML, JSON, or a module that exports it")
    .option("--tools <file>", "the agent's tools: a file of names or definitions, or a module that exports `tools`")
    .option("--explain", "also print the prompt text and the shortest path to each guarded tool")
    .option("--graph", "print the rules as a Mermaid flowchart")
    .addOption(new Option("--format <format>", "what to print").choices(["text", "json"]).default("text"))
    .addHelpText("after", "\nExits 0 with no errors, 1 with errors, 2 if a file is unusable.")
    .action(async (policy: string, flags: CheckFlags) => {
      const { checkAction } = await import("./check-action.ts");
      process.exitCode = await checkAction(policy, flags);
    });
}
