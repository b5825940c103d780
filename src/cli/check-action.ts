import { check } from "../check/check.ts";
import { importTools } from "../check/import-tools.ts";
import { reportText } from "../check/report-text.ts";
import { UsageError } from "../errors.ts";
import { importModule, isModule } from "../node/import-module.ts";
import { importPolicy } from "../node/import-policy.ts";
import { printable } from "../printable.ts";

export interface CheckFlags {
  readonly tools?: string;
  readonly explain?: boolean;
  readonly graph?: boolean;
  readonly format: "text" | "json";
}

/** Returns the exit code. */
export async function checkAction(file: string, flags: CheckFlags): Promise<number> {
  const { explain, graph, format } = flags;
  const policy = await importPolicy(file);
  const toolsFile = flags.tools ?? (isModule(file) && (await importModule(file)).tools ? file : undefined);
  // After loading, so that the policy's own mistakes show with no tools file at hand.
  if (toolsFile === undefined) {
    throw new UsageError(
      `${file} loads. To check its names and dead ends, add --tools FILE: the agent's tool definitions, or a list such as ["look", "pay"].`,
    );
  }
  const tools = await importTools(toolsFile);
  const report = check(policy, { tools, explain, graph });
  if (format === "json") console.log(JSON.stringify(report, null, 2));
  else {
    // A graph asked for alone has standard output to itself, so that it can be piped.
    (graph && !explain ? console.error : console.log)(printable(reportText(report)));
    if (graph) console.log(`${explain ? "\n" : ""}${report.graph}`);
  }
  return report.errors.length > 0 ? 1 : 0;
}
