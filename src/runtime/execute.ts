import type { Decision } from "../engine/decision.ts";
import type { ThinkTool } from "../policy/think-tool.ts";
import type { CallResult, Execute } from "./calls.ts";
import type { StartedCall } from "./run-call.ts";

// How a call of the application's own loop gets its result.

export function unstartedResult(decision: Decision): CallResult {
  return {
    status: decision.verdict === "ask" ? "waiting" : "refused",
    text: decision.message,
    isError: true,
    decision,
  };
}

/** What the tool throws becomes the result. The think tool is answered here. */
export async function executeStarted(
  started: StartedCall,
  { tool, args }: Omit<Parameters<Execute>[0], "idempotencyKey">,
  execute: Execute,
  thinkTool: ThinkTool | undefined,
): Promise<CallResult> {
  const { idempotencyKey } = started;
  try {
    await started.run({
      execute: () => (tool === thinkTool?.name ? thinkTool.reply(args) : execute({ tool, args, idempotencyKey })),
    });
  } catch (error) {
    if (!started.result) throw error;
  }
  return started.result as CallResult;
}
