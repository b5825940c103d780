import { type Command, Option } from "commander";
import type { AuditFlags } from "./audit-action.ts";
import { CONTEXT_FLAG, POLICY_FLAG } from "./host-flags.ts";

export function addAuditCommand(program: Command): void {
  program
    .command("audit")
    .description("replay recorded conversations under a policy, and report the rules that they broke")
    .argument(
      "[files...]",
      "messages, traces, transcripts or decision logs as JSON or JSONL: files, folders, or - for standard input",
    )
    .requiredOption(...POLICY_FLAG)
    .option(...CONTEXT_FLAG)
    .option("--now <time>", "when recordings with no timestamps were made, for rules that read now")
    .option("--by <label>", "also count conversations by a label or score, such as reward or 'quality>=0.8'")
    .addOption(new Option("--format <format>", "what to print").choices(["text", "json"]).default("text"))
    .option("--html <file>", "also write the report as one self-contained page")
    .addHelpText(
      "after",
      "\nExits 0 if clean, 1 with violations, 2 if any input is unusable or there was nothing to judge.",
    )
    .action(async (files: string[], flags: AuditFlags) => {
      const { auditAction } = await import("./audit-action.ts");
      process.exitCode = await auditAction(files, flags);
    });
}
