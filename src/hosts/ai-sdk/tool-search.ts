import type { Tool } from "ai";
import type { AgentRun } from "../../runtime/agent-run.ts";
import type { StartedCall } from "../../runtime/run-call.ts";

// The SDK puts its own `execute` into `toolSearch()`. So a search starts when it is approved, and ends when its output
// is mapped for the model.

const running = new WeakMap<AgentRun, Map<string, StartedCall>>();

/** Gives the refusal, if the search may not start. */
export async function startToolSearch(run: AgentRun, id: string): Promise<string | undefined> {
  const started = await run.start(id);
  if (typeof started === "string") return started;
  running.set(run, (running.get(run) ?? new Map()).set(id, started));
  return undefined;
}

export function gateToolSearch(run: AgentRun, tool: Tool): Tool {
  const toModelOutput: Tool["toModelOutput"] = async (result) => {
    const started = running.get(run)?.get(result.toolCallId);
    running.get(run)?.delete(result.toolCallId);
    await started?.record({ output: result.output });
    return tool.toModelOutput?.(result) ?? { type: "json", value: result.output };
  };
  return { ...tool, toModelOutput } as Tool;
}
