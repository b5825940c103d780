import { formatProblem } from "../../documents/problems.ts";
import { SetupError } from "../../errors.ts";
import type { ToolInfo } from "../../policy/describe-tools.ts";
import { findUnknownNames } from "../../policy/find-unknown-names.ts";
import { compiled, type Policy } from "../../policy/policy.ts";

/** They do nothing but load tools or hand in an answer, and an agent that is refused them can't go on. */
export const UNJUDGED_TOOLS: ReadonlySet<string> = new Set(["ToolSearch", "StructuredOutput", "SubagentHandback"]);

const ARGUMENTS = {
  Bash: "command timeout description run_in_background dangerouslyDisableSandbox allowed_domains",
  Read: "file_path offset limit pages allow_large",
  Write: "file_path content",
  Edit: "file_path old_string new_string replace_all",
  NotebookEdit: "notebook_path cell_id new_source cell_type edit_mode",
  Glob: "pattern path",
  WebFetch: "url prompt offset",
};
const OTHER_BUILT_INS = `Agent Artifact AskUserQuestion CronCreate CronDelete CronList EnterPlanMode EnterWorktree
  ExitPlanMode ExitWorktree Grep ListAgents ListMcpResourcesTool LSP Monitor PowerShell PushNotification
  ReadMcpResourceTool RemoteTrigger ReportFindings ScheduleWakeup SendMessage Skill TaskCreate TaskGet TaskList
  TaskStop TaskUpdate TodoWrite WebSearch Workflow`;

export function isMcpTool(name: string): boolean {
  return name.startsWith("mcp__");
}

/** A hook is not told the agent's tools. A misspelt name would switch its rule off, so this checks them against a list. */
export function knownTools(policy: Policy, otherTools: readonly string[]): string[] {
  const named = compiled(policy).mentions.flatMap(({ tools }) => tools?.patterns ?? []);
  const tools: ToolInfo[] = [
    ...Object.entries(ARGUMENTS).map(([name, args]) => ({ name, args: args.split(" ") })),
    ...[...OTHER_BUILT_INS.split(/\s+/), ...named.filter(isMcpTool), ...otherTools].map((name) => ({ name })),
  ];
  const problems = findUnknownNames(policy, tools).map(formatProblem);
  const unjudged = named.find((name) => UNJUDGED_TOOLS.has(name));
  if (unjudged) throw new SetupError(`${unjudged} has no effect and is never judged. Leave it out of the policy.`);
  if (problems.length === 0) return [...new Set(tools.map(({ name }) => name))];
  throw new SetupError(
    `${problems.join("\n")}\nAn MCP tool is named mcp__server__tool. List a built-in tool that is new, or has a new argument, in --other-tools (\`otherTools\`).`,
  );
}
