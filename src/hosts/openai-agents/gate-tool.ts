import { tool as defineTool, type FunctionTool, type RunContext, type Tool } from "@openai/agents-core";
import * as internal from "@openai/agents-core/utils/internal";
import { ToolFailure } from "../../errors.ts";
import type { Policy } from "../../policy/policy.ts";
import { asArgs } from "../../runtime/batch.ts";
import { lookupNeedsApproval } from "../../runtime/calls.ts";
import { giveIdempotencyKey } from "../../runtime/idempotency-key.ts";
import type { CallEnd } from "../../runtime/run-call.ts";
import { type Invoked, invokeWatched } from "./hidden-errors.ts";
import type { Team } from "./team.ts";
import { parseArgs, toolName } from "./tool-args.ts";

type Details = Parameters<FunctionTool["invoke"]>[2];

export function thinkTool({ thinkTool: think }: Policy): Tool[] {
  if (!think) return [];
  const { name, description, parameters } = think;
  const required = [...parameters.required];
  const made = defineTool({
    name,
    description,
    parameters: { ...parameters, required },
    execute: (args) => think.reply(asArgs(args)),
  });
  // The SDK respells a name with dashes.
  return [{ ...made, name }];
}

/** The tool with the policy's approvals, and the gate right before its side effect. */
export function gateTool(team: Team, tool: FunctionTool): FunctionTool {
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
    invoke: (context, input, details) => invokeGated(team, tool, context, input, details),
  };
}

async function invokeGated(
  team: Team,
  tool: FunctionTool,
  context: RunContext,
  input: string,
  details: Details,
): Promise<unknown> {
  const { run, deferred } = team.bound;
  const { batch } = run;
  const id = details?.toolCall?.callId ?? "";
  const { args, problem, prepared } = parseArgs(tool, input);
  const started = await run.start(id, { actual: { tool: toolName(tool), args }, signal: details?.signal });
  if (typeof started === "string") return errorResult(tool, context, new Error(started), details);
  if (details) giveIdempotencyKey(details, started.idempotencyKey);
  if (details && prepared) internal.setFunctionToolPreparedInput(details, prepared);

  const read = ({ ending }: Invoked): CallEnd => {
    if (problem !== undefined) return { output: problem, failed: true };
    if (!("on" in tool) || "thrown" in ending) return ending;
    // An agent used as a tool returns as usual when it stops for an approval, and is entered again afterwards.
    deferred.push(async () => {
      const again = await batch.start(id);
      if (typeof again !== "string") await again.record(ending);
    });
    return "interrupted";
  };
  const execute = (): Promise<Invoked> => invokeWatched(() => tool.invoke(context, input, details), details?.signal);
  const result = await started.run({ execute, read });
  if ("output" in result) return result.output;
  if (result.error instanceof ToolFailure) return result.error.message;
  throw result.error;
}

/** A tool with an `outputSchema` has a shape of its own for errors. */
async function errorResult(tool: FunctionTool, context: RunContext, error: Error, details: Details): Promise<unknown> {
  return tool.outputSchema && tool.errorFunction ? tool.errorFunction(context, error, details) : error.message;
}
