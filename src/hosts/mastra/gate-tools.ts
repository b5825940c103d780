import { SetupError } from "../../errors.ts";
import type { ThinkTool } from "../../policy/think-tool.ts";
import { asArgs } from "../../runtime/batch.ts";
import { gateTool } from "./gate-call.ts";
import { type CoreTools, isUnbuilt, type Method, type ToolRequest } from "./internals.ts";
import type { MastraRun } from "./run.ts";
import { listTeam, ownTools } from "./team.ts";

const gated = new WeakSet<object>();

/** The run's tools from every source, and the think tools that its policies add. */
export async function buildTools(run: MastraRun, request: ToolRequest, convert: Method): Promise<CoreTools> {
  const own = await ownTools(run.agent, request);
  run.open(request, await listTeam(run, own, request));
  run.build = async (toolrail) =>
    (await convert({ ...request, toolsets: { ...request.toolsets, toolrail } })) as CoreTools;
  const thinkTools = thinkToolsOf(run, Object.keys(own)).map(({ name, description, parameters, reply }) => [
    name,
    { description, inputSchema: parameters, execute: async (args: unknown) => reply(asArgs(args)) },
  ]);
  const tools = gateTools(run, await run.build(Object.fromEntries(thinkTools)));
  checkReach(run, tools);
  run.takeUp(tools);
  return tools;
}

function thinkToolsOf({ guard, callers }: MastraRun, names: readonly string[]): ThinkTool[] {
  const own = guard?.policy.thinkTool;
  if (own && names.includes(own.name)) {
    throw new SetupError(
      `The policy adds a tool named "${own.name}", and the agent has one of its own. Remove that one and word the policy's with \`think.description\`, or name the policy's otherwise with \`think.tool\`.`,
    );
  }
  const needed = callers.map(({ home: { boundPolicy } }) =>
    boundPolicy.asksToThink(names) ? boundPolicy.thinkTool : undefined,
  );
  return [...needed, own].flatMap((tool) => (tool && !names.includes(tool.name) ? tool : []));
}

/** Nothing stands before a tool that the provider runs, so such a sub-agent does not start. */
function checkReach({ agent, callers }: MastraRun, tools: CoreTools): void {
  for (const [name, { execute }] of Object.entries(tools)) {
    if (execute || !callers.some(({ home }) => home.boundPolicy.needsGateOn(name))) continue;
    throw new SetupError(
      `A rule covers ${name}, which toolrail can't gate in the sub-agent "${agent.id}". Leave it out of the rule.`,
    );
  }
}

/** A step's tools, after the application's processors have added or replaced some. */
export async function gateStepTools(run: MastraRun, tools: CoreTools): Promise<CoreTools> {
  const unbuilt = Object.entries(tools).filter(([, tool]) => isUnbuilt(tool));
  const built = unbuilt.length > 0 ? await run.build?.(Object.fromEntries(unbuilt)) : undefined;
  const ready = unbuilt.map(([name]) => {
    if (built?.[name]) return [name, built[name]];
    throw new SetupError(`A processor added the tool "${name}". Name it with letters, digits, _ and - alone.`);
  });
  const all = gateTools(run, { ...tools, ...Object.fromEntries(ready) });
  checkReach(run, all);
  return all;
}

/** Puts the gate on each tool that has none. */
export function gateTools(run: MastraRun, tools: CoreTools): CoreTools {
  const entries = Object.entries(tools).map(([name, tool]) => [
    name,
    !tool.execute || gated.has(tool.execute) ? tool : gateTool(run, name, tool),
  ]);
  return markGated(Object.fromEntries(entries));
}

export function markGated(tools: CoreTools): CoreTools {
  for (const { execute } of Object.values(tools)) if (execute) gated.add(execute);
  return tools;
}
