import type { Tool, ToolSet } from "ai";
import { UsageError } from "../../errors.ts";
import { isRecord } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { enclosingCallOf } from "../../runtime/enclosing-call.ts";
import { noteTeamTools } from "../../runtime/team-tools.ts";
import { withCallersGates } from "./gate-tools.ts";

/** The same tools with the gate inside, for a subagent. Their calls are judged in the conversation that runs it. */
export function guardTools<Tools extends ToolSet>(policy: Policy, tools: Tools): Tools {
  if (!isRecord(tools)) throw new UsageError("guardTools takes a map from name to tool.");
  const entries = Object.entries(tools).map(([name, tool]) => {
    if (tool.execute) return [name, guardTool(policy, name, tool)];
    throw new UsageError(`guardTools can't gate ${name}, which has no \`execute\`. Leave it out.`);
  });
  noteTeamTools(policy, tools);
  return Object.fromEntries(entries);
}

function guardTool(policy: Policy, name: string, tool: Tool): Tool {
  return withCallersGates(name, tool, () => {
    if (enclosingCallOf(policy)) return;
    throw new Error(
      `${name} was not run: it is guarded, and this call is in no conversation. The application must call it from inside a tool of guardConversation().`,
    );
  });
}
