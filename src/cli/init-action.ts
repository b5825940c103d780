import { lstatSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { importTools } from "../check/import-tools.ts";
import { UsageError } from "../errors.ts";
import { listServerTools } from "../init/list-server-tools.ts";
import { planStarter, type Starter } from "../init/starter.ts";
import { profileOf } from "../init/tool-profile.ts";
import { POLICY_FILE, policyText, scenariosText } from "../init/write-starter.ts";
import { isModule } from "../node/import-module.ts";
import { describeTools } from "../policy/describe-tools.ts";
import { parsePolicy } from "../policy/parse-policy.ts";
import { printable } from "../printable.ts";
import { counted, listed } from "../rules/words.ts";

export interface InitFlags {
  readonly tools?: string;
  readonly out: string;
}

export async function initAction(command: readonly string[], { tools: toolsFile, out }: InitFlags): Promise<void> {
  if ((toolsFile === undefined) === (command.length === 0) || isPlainFile(command[0])) {
    throw new UsageError(
      "Name the agent's tools in one of two ways:\n" +
        "  toolrail init --tools FILE    definitions as JSON or YAML, or a module that exports `tools`\n" +
        "  toolrail init -- COMMAND...   a stdio MCP server",
    );
  }
  if (statSync(out, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new UsageError(`--out takes a folder, and ${out} is a file.`);
  }
  const paths = {
    policy: join(out, POLICY_FILE),
    scenarios: join(out, "scenarios.yaml"),
    tools: join(out, "tools.json"),
  };
  const wanted = [paths.policy, paths.scenarios, ...(toolsFile === undefined ? [paths.tools] : [])];
  const taken = wanted.filter((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken.length > 0) {
    throw new UsageError(
      `Nothing was written, so as to keep ${listed(taken, "and")}. Choose another folder with --out.`,
    );
  }

  const tools = toolsFile === undefined ? await listServerTools(command) : await importTools(toolsFile);
  const profiles = describeTools(tools).map(profileOf);
  const starter = planStarter(profiles);
  if (starter.tools.length === 0) throw new UsageError("Found no tool that a policy can name.");
  const installed = relative(out, "node_modules/toolrail").replaceAll(sep, "/");
  const texts = [
    policyText(starter, installed),
    scenariosText(starter),
    `${JSON.stringify(toolsFile ? [] : tools, null, 2)}\n`,
  ];
  // Many thousands of tools would pass a policy's limits.
  parsePolicy(texts[0] ?? "", { file: paths.policy });
  mkdirSync(out, { recursive: true });
  for (const [index, path] of wanted.entries()) writeFileSync(path, texts[index] ?? "", { flag: "wx" });

  const left = profiles.filter((tool) => !starter.tools.includes(tool)).map(({ name }) => JSON.stringify(name));
  const lines = [
    `Wrote ${listed(wanted, "and")}.`,
    summaryOf(starter),
    ...(left.length > 0 ? [`Left out, since a policy can't name them: ${listed(left, "and")}.`] : []),
    "",
    `Read ${paths.policy}: what was only a guess is commented out. Then:`,
    `  npx toolrail check ${paths.policy} --tools ${toolsFile ?? paths.tools}`,
    `  npx toolrail test ${paths.scenarios}`,
  ];
  console.log(printable(lines.join("\n")));
}

/** As in `toolrail init tools.ts`, which names no program. */
function isPlainFile(path = ""): boolean {
  if (/\.(json|ya?ml)$/i.test(path)) return true;
  return isModule(path) && ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o111) === 0;
}

function summaryOf({ tools, rules }: Starter): string {
  const having = (wanted: string): number => tools.filter(({ effect }) => effect === wanted).length;
  const kept = rules.filter(({ isGuess }) => !isGuess);
  const kinds = [counted(having("read"), "lookup"), counted(having("write"), "write")];
  if (having("unknown") > 0) kinds.push(`${having("unknown")} unclear`);
  const guarded = counted(kept.flatMap(({ writes }) => writes).length, "write");
  return `${counted(tools.length, "tool")}: ${listed(kinds, "and")}. The policy has ${counted(kept.length, "rule")}, for ${guarded}.`;
}
