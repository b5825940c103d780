import type { FunctionTool } from "@openai/agents-core";
import type { Ending } from "../../engine/ending.ts";
import { lookupNeedsApproval } from "../../runtime/calls.ts";
import type { CallEnd } from "../../runtime/run-call.ts";
import type { BoundTeam } from "./binding.ts";
import { type Invocation, runAdmitted } from "./run-admitted.ts";
import { invokeInside } from "./subagents.ts";
import { parseArgs, toolName } from "./tool-args.ts";

/** The tool with the policy's approvals, and the gate right before its side effect. */
export function gateTool(team: BoundTeam, tool: FunctionTool): FunctionTool {
  return {
    ...tool,
    needsApproval: async (context, written, id = "") => {
      const { batch, isMending } = team.bound.run;
      const { verdict } = batch.verdict(id);
      if (verdict === "refuse") return false;
      const { args, problem } = parseArgs(tool, JSON.stringify(written));
      const asks =
        problem === undefined && (verdict === "ask" || (await tool.needsApproval(context, args as never, id)));
      if (asks && !isMending) return true;
      if (asks) await batch.decline(id, lookupNeedsApproval(toolName(tool)));
      else if (verdict === "ask")
        await batch.decline(id, `${tool.name} was not run: its arguments are not valid. ${problem}`);
      return false;
    },
    invoke: (context, input, details) =>
      invokeGated(team, { tool, context, input, details, parsed: parseArgs(tool, input) }),
  };
}

async function invokeGated(team: BoundTeam, invocation: Invocation): Promise<unknown> {
  const { tool, details, parsed } = invocation;
  const { run, deferred } = team.bound;
  const [{ batch }, id] = [run, details?.toolCall?.callId ?? ""];
  const started = await run.start(id, { actual: { tool: toolName(tool), args: parsed.args }, signal: details?.signal });
  // An agent used as a tool returns as usual when it stops for an approval, and is entered again afterwards.
  const defer = (ending: Ending): CallEnd => {
    deferred.push(async () => {
      const again = await batch.start(id);
      if (typeof again !== "string") await again.record(ending);
    });
    return "interrupted";
  };
  return runAdmitted(
    invocation,
    started,
    run.home,
    () => invokeInside(invocation, batch),
    "on" in tool ? defer : undefined,
  );
}
