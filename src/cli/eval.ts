import { type Command, InvalidArgumentError, Option } from "commander";
import { ALL_MODES } from "../evals/report.ts";
import { DURATION, parseDuration } from "../expressions/duration.ts";
import type { EvalFlags } from "./eval-action.ts";

export function addEvalCommand(program: Command): void {
  program
    .command("eval")
    .description("run an agent on a set of cases, and report how often it calls the expected tools")
    .argument("<cases>", "a YAML or JSON file of cases")
    .requiredOption("--agent <module>", "a module whose default export starts the agent")
    .option("--policy <file>", "use this policy, not the one that the module exports")
    .addOption(new Option("--mode <mode>", "how much of the policy applies (default: enforced)").choices(ALL_MODES))
    .addOption(new Option("--compare", "run with no policy, its prompt only, and enforced").conflicts("mode"))
    .option("--only <text>", "run only the cases whose name holds this text")
    .option("--repeat <n>", "trials of each case (default: 1)", count)
    .option("--concurrency <n>", "trials at a time (default: 1)", count)
    .option("--timeout <duration>", "the time limit for one trial (default: 2m)", duration)
    .option("--min-pass <share>", "the lowest pass rate that exits 0, such as 0.9 or 90%", share, 1)
    .addOption(new Option("--format <format>", "what to print").choices(["text", "json"]).default("text"))
    .option("--junit <file>", "also write the report as JUnit XML")
    .addHelpText("after", "\nExits 0 if the pass rate reaches --min-pass, 1 if not, 2 on unusable input.")
    .action(async (cases: string, flags: EvalFlags) => {
      const { evalAction } = await import("./eval-action.ts");
      process.exitCode = await evalAction(cases, flags);
    });
}

function count(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 9999.");
  return Number(text);
}

function duration(text: string): number {
  const milliseconds = DURATION.test(text) ? parseDuration(text) : 0;
  if (milliseconds < 1) throw new InvalidArgumentError("Give a time with its unit, such as 30s or 5m.");
  return milliseconds;
}

function share(text: string): number {
  // Moving the exponent is exact where dividing by 100 is not, so 57 of 100 reaches 57%.
  const value = /^\d*\.?\d+%?$/.test(text) ? Number(text.replace("%", "e-2")) : Number.NaN;
  if (!(value <= 1)) throw new InvalidArgumentError("Give a share from 0 to 1, or a percentage such as 90%.");
  return value;
}
