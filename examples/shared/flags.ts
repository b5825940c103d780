import { Command, type Option } from "commander";

export interface Flags {
  model?: string;
  baseUrl?: string;
  graph?: boolean;
  [own: string]: unknown;
}

/** Runs an example's entry point with the flags that all examples take, and its own. */
export async function runWithFlags(about: string, own: Option[], main: (flags: Flags) => Promise<void>): Promise<void> {
  const program = new Command()
    .description(about)
    .option("--model <name>", "use a live model, such as gpt-4.1-mini or anthropic:claude-haiku-4-5")
    .option("--base-url <url>", "the model's server, such as http://localhost:11434/v1")
    .option("--graph", "use the hand-built StateGraph in place of createAgent");
  for (const option of own) program.addOption(option);
  const flags = program.showHelpAfterError().parse().opts<Flags>();
  if (flags.baseUrl && !flags.model) program.error("error: --base-url needs --model");
  if (flags.baseUrl && !/^https?:\/\//i.test(flags.baseUrl))
    program.error("error: --base-url must start with http:// or https://");
  try {
    await main(flags);
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  }
}
