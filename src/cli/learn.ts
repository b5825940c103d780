import type { Command } from "commander";

export function addLearnCommand(program: Command): void {
  program
    .command("learn")
    .description("print a policy that recorded conversations support, with every rule in warn mode")
    .argument("[files...]", "whatever audit reads: files, folders, or - for standard input")
    .option(
      "--only <test>",
      "learn only from conversations with this label or score, such as reward=1 or 'quality>=0.8'",
    )
    .addHelpText("after", "\nExits 0, or 2 if any input is unusable or there was nothing to learn from.")
    .action(async (files: string[], flags: { readonly only?: string }) => {
      const { learnAction } = await import("./learn-action.ts");
      process.exitCode = await learnAction(files, flags.only);
    });
}
