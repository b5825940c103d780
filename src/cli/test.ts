import type { Command } from "commander";

export function addTestCommand(program: Command): void {
  program
    .command("test")
    .description("play scenario files against a policy, with no model")
    .argument("<files...>", "scenario files, in YAML or JSON")
    .action(async (files: string[]) => {
      const { runTests } = await import("./test-action.ts");
      process.exitCode = await runTests(files);
    });
}
