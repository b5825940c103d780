import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { ToolInputParsingException } from "@langchain/core/tools";
import { isGraphBubbleUp, isParentCommand } from "@langchain/langgraph";
import { errorMessage, isRecord } from "../../json.ts";
import { type CallEnd, StartedCall, startCall } from "../../runtime/run-call.ts";
import { dropBareAnswers, passOverAnswers } from "./approvals.ts";
import type { Batch } from "./batch.ts";
import { errorResult } from "./messages.ts";
import { callKey } from "./tool-args.ts";
import { endingOf } from "./tool-result.ts";
import { type Tool, withInvoke } from "./tools.ts";

const NESTED_CALL = 'The arguments must not have "type": "tool_call". Pass only the tool\'s own arguments.';

export interface GatedCall {
  readonly batch: Batch;
  readonly position: number;
  readonly call: ToolCall;
  readonly tool: Tool | undefined;
  readonly signal: AbortSignal | undefined;
  /** The arguments that the tool will get for a call. */
  argsOf(call: ToolCall): Promise<Record<string, unknown>>;
}

interface Admission {
  /** The call as it was judged. Middleware may change the call's own object afterwards. */
  readonly key: string;
  readonly started: StartedCall;
}

/**
 * Runs a call if the policy lets it, and records how it ended. The tool that `invoke` is given holds the gate as well,
 * so whatever middleware stands between may retry, edit or answer the call: each run of the tool is judged as it is.
 */
export async function gateCall<Result>(
  gated: GatedCall,
  invoke: (tool: Tool | undefined) => Promise<Result>,
): Promise<Result | ToolMessage> {
  const { batch, position, tool } = gated;
  if (!batch.isWaiting(position)) {
    await batch.siblingsApproval();
    passOverAnswers();
  }
  const first = await admit(gated, gated.call);
  if (ToolMessage.isInstance(first)) return first;
  let unused: Admission | undefined = first;

  const run = async (input: unknown, config?: RunnableConfig): Promise<unknown> => {
    const call = isToolCall(input) ? { ...input, name: gated.call.name } : { ...gated.call, args: argsOf(input) };
    let admission: Admission | ToolMessage | undefined = unused;
    unused = undefined;
    if (admission && admission.key !== callKey(call)) {
      await admission.started.record("interrupted");
      admission = undefined;
    }
    admission ??= await admit(gated, call);
    if (ToolMessage.isInstance(admission)) return admission;
    const { started } = admission;
    const configurable = { ...config?.configurable, idempotencyKey: started.idempotencyKey };
    return started.run({
      execute() {
        // LangChain would unwrap these a second time, and give the tool other arguments than those that were judged.
        if (isToolCall(call.args)) throw new ToolInputParsingException(NESTED_CALL);
        return tool?.invoke(input, { ...config, configurable });
      },
      read: (output) => endingOf(output, call),
      readError: (error) => readError(error, call),
    });
  };

  try {
    const result = await invoke(tool && withInvoke(tool, run));
    // Other middleware answered for the tool. Its word is no evidence, and it may have caused the side effect itself.
    await unused?.started.record({ ...endingOf(result, gated.call), isError: true });
    return result;
  } catch (error) {
    // Other middleware threw before the tool ran. A resumed run may take the claim up again.
    await unused?.started.record("interrupted");
    throw error;
  } finally {
    unused = undefined;
  }
}

async function admit(gated: GatedCall, call: ToolCall): Promise<Admission | ToolMessage> {
  const { batch, position, tool, signal } = gated;
  const key = callKey(call);
  const name = tool?.name ?? call.name;
  const actual = { tool: name, args: await gated.argsOf({ ...call, name }) };
  const ask = async (): Promise<void> => {
    await batch.approval(position);
    dropBareAnswers();
  };
  const started = await startCall(batch.step, position, { actual, signal, ask });
  return started instanceof StartedCall ? { key, started } : errorResult(call, started.message);
}

function readError(error: unknown, call: ToolCall): CallEnd | undefined {
  if (isParentCommand(error)) return endingOf(error.command, call);
  if (isGraphBubbleUp(error)) return "interrupted";
  return error instanceof ToolInputParsingException ? { output: errorMessage(error), failed: true } : undefined;
}

export function isToolCall(input: unknown): input is ToolCall {
  return isRecord(input) && input.type === "tool_call";
}

/** A tool that takes one string is called by models as `{ input }`. */
export function argsOf(input: unknown): Record<string, unknown> {
  return isRecord(input) ? input : { input };
}
