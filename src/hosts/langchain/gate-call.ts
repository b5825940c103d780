import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { ToolInputParsingException } from "@langchain/core/tools";
import { isGraphBubbleUp, isParentCommand } from "@langchain/langgraph";
import { ToolFailure } from "../../errors.ts";
import { errorMessage } from "../../json.ts";
import { type CallHome, EnclosingCall, innermostCall } from "../../runtime/enclosing-call.ts";
import { type CallEnd, StartedCall, startCall } from "../../runtime/run-call.ts";
import { dropBareAnswers, passOverAnswers } from "./approvals.ts";
import type { Batch } from "./batch.ts";
import { errorResult } from "./messages.ts";
import { endOfStandIn, invokeStandIn } from "./stand-in.ts";
import { argsOf, callKey, isToolCall, parseArgs } from "./tool-args.ts";
import { endingOf } from "./tool-result.ts";
import { type Tool, withInvoke } from "./tools.ts";

const NESTED_CALL = 'The arguments must not have "type": "tool_call". Pass only the tool\'s own arguments.';

export interface GatedCall {
  readonly home: CallHome;
  readonly batch: Batch;
  readonly position: number;
  readonly call: ToolCall;
  readonly tool: Tool | undefined;
  readonly signal: AbortSignal | undefined;
  /** What the schema of `tool` has made of a call's arguments already. */
  parsed?(call: ToolCall): Record<string, unknown> | undefined;
  /** Middleware may stand between `invoke` and the tool. */
  readonly hasMiddleware?: boolean;
}

interface Admission {
  /** The call as it was judged. Middleware may change the call's own object afterwards. */
  readonly key: string;
  readonly tool: Tool | undefined;
  readonly started: StartedCall;
}

type RunTool = (tool: Tool, input: unknown, config?: RunnableConfig) => Promise<unknown>;

/** The calls that are on their way through middleware. */
const onTheirWay = new WeakMap<EnclosingCall, { readonly id: string | undefined; readonly run: RunTool }>();

/**
 * Runs a call if the policy lets it, and records how it ended. The tool that `invoke` is given holds the gate as well,
 * so whatever middleware stands between may retry, edit or answer the call: each run of a tool is judged as it is.
 */
export async function gateCall<Result>(
  gated: GatedCall,
  invoke: (tool: Tool | undefined) => Promise<Result>,
): Promise<Result | ToolMessage> {
  const { home, batch, position, tool: own } = gated;
  if (!batch.isWaiting(position)) {
    await batch.siblingsApproval();
    passOverAnswers();
  }
  const first = await admit(gated, own, gated.call);
  if (ToolMessage.isInstance(first)) return first;
  let unused: Admission | undefined = first;
  let latest: { readonly enclosing: EnclosingCall; readonly key: string } | undefined;

  const run: RunTool = async (tool, input, config) => {
    const call = { ...(isToolCall(input) ? input : { ...gated.call, args: argsOf(input) }), name: gated.call.name };
    // The tool that later middleware has swapped in may wrap the one that it was given.
    const isWrapped = latest && latest.enclosing === innermostCall() && latest.key === callKey(call);
    if (isWrapped && latest?.enclosing.isRunBy(tool, { name: tool.name, id: call.id }))
      return tool.invoke(input, config);
    let admission: Admission | ToolMessage | undefined = unused;
    unused = undefined;
    if (admission && (admission.tool !== tool || admission.key !== callKey(call))) {
      await admission.started.record("interrupted");
      admission = undefined;
    }
    admission ??= await admit(gated, tool, call);
    if (ToolMessage.isInstance(admission)) return admission;
    const { started } = admission;
    const configurable = { ...config?.configurable, idempotencyKey: started.idempotencyKey };
    const enclosing = new EnclosingCall(home, started.idempotencyKey, { name: tool.name, id: call.id });
    latest = { enclosing, key: admission.key };
    return started.run({
      execute() {
        // LangChain would unwrap these a second time, and give the tool other arguments than those that were judged.
        if (isToolCall(call.args)) throw new ToolInputParsingException(NESTED_CALL);
        return enclosing.run(() => tool.invoke(input, { ...config, configurable }));
      },
      replace: (standIn) => invokeStandIn(tool, call, standIn),
      read: (output) => endOfStandIn(output) ?? endingOf(output, call, enclosing),
      readError: (error) => readError(error, call) ?? enclosing.readError(error),
    });
  };

  const pass = (): Promise<Result> => invoke(own && withInvoke(own, (input, config) => run(own, input, config)));
  const onItsWay = gated.hasMiddleware ? new EnclosingCall(home, `${first.started.idempotencyKey}/way`) : undefined;
  if (onItsWay) onTheirWay.set(onItsWay, { id: gated.call.id, run });
  try {
    const result = await (onItsWay ? onItsWay.run(pass) : pass());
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

/** The gate of the call that later middleware has put another tool in place for. */
export function swappedIn({ id }: ToolCall): RunTool | undefined {
  const enclosing = innermostCall();
  const waiting = enclosing && !enclosing.hasReturned ? onTheirWay.get(enclosing) : undefined;
  return id !== undefined && waiting?.id === id ? waiting.run : undefined;
}

/** Code that passed bare arguments expects a bare result, and would take a refusal for one. */
export function refusalOf(call: ToolCall, message: string): ToolMessage {
  if (call.id !== undefined) return errorResult(call, message);
  const refusal = new ToolFailure(message);
  innermostCall()?.noteInnerError(refusal);
  throw refusal;
}

async function admit(gated: GatedCall, tool: Tool | undefined, call: ToolCall): Promise<Admission | ToolMessage> {
  const { batch, position, signal } = gated;
  const key = callKey(call);
  const name = tool?.name ?? call.name;
  const parsed = tool === gated.tool ? gated.parsed?.({ ...call, name }) : undefined;
  const actual = { tool: name, args: parsed ?? (await parseArgs(tool, call.args)) };
  const ask = async (): Promise<void> => {
    await batch.approval(position);
    dropBareAnswers();
  };
  const started = await startCall(batch.step, position, { actual, signal, ask });
  return started instanceof StartedCall ? { key, tool, started } : errorResult(call, started.message);
}

function readError(error: unknown, call: ToolCall): CallEnd | undefined {
  if (isParentCommand(error)) return endingOf(error.command, call);
  if (isGraphBubbleUp(error)) return "interrupted";
  return error instanceof ToolInputParsingException ? { output: errorMessage(error), failed: true } : undefined;
}
