import { isRecord } from "../../json.ts";
import { describeTools, type ToolInfo } from "../../policy/describe-tools.ts";
import { gateDirectCalls } from "./direct-calls.ts";
import type { ToolRequest } from "./internals.ts";
import type { MastraRun } from "./run.ts";

/** What the public methods of an agent give. A remote sub-agent lacks them. */
interface Member {
  listTools?(options: object): Promise<Record<string, object>>;
  listAgents?(options: object): Record<string, Member> | Promise<Record<string, Member>>;
  listWorkflows?(options: object): Promise<Record<string, object>>;
}

/** The tools that the application gave the agent or this run, as it wrote them. */
export async function ownTools(
  agent: object,
  { requestContext, toolsets }: ToolRequest,
): Promise<Record<string, object>> {
  const assigned = await (agent as Member).listTools?.({ requestContext, resolveWebSearch: false });
  return Object.assign({}, assigned, ...Object.values(toolsets ?? {}));
}

/** The tools that the policy may name though the agent lacks them: its sub-agents', and `otherTools`. */
export async function listTeam(
  { agent, guard }: MastraRun,
  own: Record<string, object>,
  { requestContext }: ToolRequest,
): Promise<ToolInfo[]> {
  const others = guard?.options.otherTools ?? [];
  const found = describeTools(others);
  gateDirectCalls(own);
  if (isRecord(others)) gateDirectCalls(others);
  const members = new Set(guard ? [agent as Member] : []);
  for (const member of members) {
    const agents = (await member.listAgents?.({ requestContext })) ?? {};
    for (const next of Object.values(agents)) members.add(next);
    if (member === agent) continue;
    const tools = await ownTools(member, { requestContext });
    gateDirectCalls(tools);
    const workflows = Object.keys((await member.listWorkflows?.({ requestContext })) ?? {});
    const delegations = [
      ...Object.keys(agents).map((key) => `agent-${key}`),
      ...workflows.map((key) => `workflow-${key}`),
    ];
    found.push(...describeTools(tools), ...describeTools(delegations));
  }
  return found;
}
