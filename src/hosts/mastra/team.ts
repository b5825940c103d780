import { isRecord } from "../../json.ts";
import { describeTools, type ToolInfo } from "../../policy/describe-tools.ts";
import { gateDirectCalls } from "./direct-calls.ts";
import { nameForModel, type ToolRequest, toolsInWorkflow } from "./internals.ts";
import type { MastraRun } from "./run.ts";

/** What the public methods of an agent give. A remote sub-agent lacks them. */
interface Member {
  listTools?(options: object): Promise<Record<string, object>>;
  listAgents?(options: object): Record<string, Member> | Promise<Record<string, Member>>;
  listWorkflows?(options: object): Promise<Record<string, object>>;
  getMastraInstance?(): { listTools(): Record<string, object> | undefined } | undefined;
}

/** The tools that the application gave the agent or this run, as it wrote them. */
export async function ownTools(
  agent: object,
  { requestContext, toolsets }: ToolRequest,
): Promise<Record<string, object>> {
  const assigned = await (agent as Member).listTools?.({ requestContext, resolveWebSearch: false });
  return Object.assign({}, assigned, ...Object.values(toolsets ?? {}));
}

/** The tools that the policy may name though the agent lacks them: its sub-agents', its workflows', and `otherTools`. */
export async function listTeam(
  { agent, guard }: MastraRun,
  own: Record<string, object>,
  { requestContext }: ToolRequest,
): Promise<ToolInfo[]> {
  const others = guard?.options.otherTools ?? [];
  const found = describeTools(others);
  const named: [string, unknown][] = [...Object.entries(own), ...(isRecord(others) ? Object.entries(others) : [])];
  const steps: [string, object][] = [];
  const members = new Set(guard ? [agent as Member] : []);
  for (const member of members) {
    const agents = (await member.listAgents?.({ requestContext })) ?? {};
    const workflows = (await member.listWorkflows?.({ requestContext })) ?? {};
    for (const next of Object.values(agents)) members.add(next);
    steps.push(...Object.values(workflows).flatMap(toolsInWorkflow));
    if (member === agent) continue;
    const tools = await ownTools(member, { requestContext });
    named.push(...Object.entries(tools));
    const delegations = [
      ...Object.keys(agents).map((key) => `agent-${key}`),
      ...Object.keys(workflows).map((key) => `workflow-${key}`),
    ];
    found.push(...describeTools(tools), ...describeTools(delegations));
  }
  // A tool goes by an agent's name for it, and by another only if it has none.
  const known = new Set<unknown>(named.map(([, tool]) => tool));
  const isUnnamed = ([, tool]: [string, unknown]): boolean => !known.has(tool);
  const registered = Object.entries((agent as Member).getMastraInstance?.()?.listTools() ?? {});
  for (const [name, tool] of [...named, ...steps.filter(isUnnamed), ...registered.filter(isUnnamed)])
    gateDirectCalls(nameForModel(agent, name), tool);
  found.push(...describeTools(Object.fromEntries(steps.filter(isUnnamed))));
  return found.map((tool) => ({ ...tool, name: nameForModel(agent, tool.name) }));
}
