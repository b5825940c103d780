import type { Ending } from "../../engine/ending.ts";
import { errorMessage } from "../../json.ts";
import type { Execute } from "../../runtime/calls.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import { type CallEnd, StartedCall, startCall } from "../../runtime/run-call.ts";
import type { Step } from "../../runtime/step.ts";
import { askPerson } from "./ask-person.ts";
import { endingOf } from "./ending-of.ts";
import type { Exchange } from "./exchanges.ts";
import { errorReply, type Fields, fields, INVALID_REQUEST, plainJson, type Reply } from "./json-rpc.ts";
import type { Peer } from "./peer.ts";
import { canShowForm, envelopeOf, textResult } from "./revisions.ts";
import type { RunningTasks } from "./running-tasks.ts";

export interface Gate {
  readonly client: Peer;
  readonly server: Peer;
  readonly tasks: RunningTasks;
  readonly conversation: Conversation;
  readonly thinkTool: string | undefined;
  readonly clientCapabilities: Fields;
}

/** What the server gave, or the client first sent, in order to go on with a call. */
type Continuation = Pick<Fields, "requestState" | "inputResponses">;

/** Takes one `tools/call` through the policy, as a step of its own. */
export async function gateCall(gate: Gate, exchange: Exchange): Promise<Reply> {
  const { name, arguments: args, requestState, inputResponses } = exchange.params;
  const call = { tool: String(name), args: plainJson(fields(args)) };
  // The client may have given up while the server's tools were being listed.
  exchange.signal.throwIfAborted();
  const step = await gate.conversation.step([call], { overlap: true });
  const unasked = await seekApproval(gate, exchange, step);
  if (unasked) {
    await step.decline(0, unasked);
    await step.end();
    return ownReply(exchange, unasked, true);
  }
  if (step.decisions[0]?.verdict === "refuse") return refuse(gate, exchange, step);
  if (name !== gate.thinkTool) return forward(gate, exchange, step, { requestState, inputResponses });
  const { text, isError } = await step.run(0, () => {});
  await step.end();
  return ownReply(exchange, text, isError);
}

/** The refusal, with the results of the lookups that mend it. */
async function refuse(gate: Gate, exchange: Exchange, step: Step): Promise<Reply> {
  await step.end();
  const media: unknown[] = [];
  const lookUp: Execute = async ({ tool, args, idempotencyKey }) => {
    const _meta = { ...fields(envelopeOf(exchange.params)._meta), "toolrail/idempotencyKey": idempotencyKey };
    const reply = await gate.server.request("tools/call", { name: tool, arguments: args, _meta }, exchange.signal);
    const ending = endingOf(reply);
    if ("thrown" in ending) throw ending.thrown;
    const { content } = fields("result" in reply && reply.result);
    media.push(...[content].flat().filter((block) => ["image", "audio"].includes(String(fields(block).type))));
    return ending.output;
  };
  const mended = await gate.conversation.mend(step, (lookups, position) => lookups.run(position, lookUp), true);
  const reply = ownReply(exchange, mended.get(0)?.text ?? step.decisions[0]?.message ?? "", true);
  return "error" in reply ? reply : { result: { ...reply.result, content: [reply.result.content, media].flat() } };
}

/** Gives the refusal if a person had to be asked, and could not be. */
async function seekApproval(gate: Gate, exchange: Exchange, step: Step): Promise<string | undefined> {
  const [waiting] = step.waiting;
  if (!waiting) return undefined;
  const refusal = `${waiting.tool} was not run: it needs a person's approval (${waiting.rules.join(", ")}).`;
  if (!canShowForm(exchange.params, gate.clientCapabilities)) {
    return `${refusal} This MCP client cannot ask for it, as it has no elicitation. Do not retry; tell the user.`;
  }
  try {
    await step.approve({ id: waiting.id, ...(await askPerson(gate.client, exchange, waiting.message)) });
    return undefined;
  } catch (error) {
    return `${refusal} ${errorMessage(error)}`;
  }
}

async function forward(gate: Gate, exchange: Exchange, step: Step, continuation: Continuation): Promise<Reply> {
  for (;;) {
    const started = await startCall(step, 0, { signal: exchange.signal });
    if (!(started instanceof StartedCall)) {
      await step.end();
      return ownReply(exchange, started.message, true);
    }
    const _meta = { ...fields(exchange.params._meta), "toolrail/idempotencyKey": started.idempotencyKey };
    const execute = async (): Promise<Reply> => {
      const params = { ...exchange.params, ...continuation, _meta };
      const reply = await gate.server.request("tools/call", params, exchange.signal);
      if (asksForInput(reply)) await exchange.requireInput(reply.result);
      return reply;
    };
    const finishTask = async (ending: Ending): Promise<void> => {
      await started.record(ending);
      await step.end();
    };
    const read = (reply: Reply): CallEnd =>
      asksForInput(reply) ? "interrupted" : gate.tasks.watch(reply, finishTask) ? "running" : endingOf(reply);
    const reply = await started.run({ execute, read }).catch(async (thrown: unknown) => {
      await step.end();
      throw new Error(`${errorMessage(thrown)} The call may or may not have taken effect.`);
    });
    if (!asksForInput(reply)) {
      // Ended before the client hears of it, so that its next call finds the evidence.
      if (started.result) await step.end();
      return reply;
    }
    continuation = { requestState: reply.result.requestState, inputResponses: exchange.params.inputResponses };
  }
}

function asksForInput(reply: Reply): reply is Reply & { result: Fields & { resultType: "input_required" } } {
  return "result" in reply && reply.result.resultType === "input_required";
}

function ownReply({ params }: Exchange, text: string, isError: boolean): Reply {
  // A client that asked for a task can read only a task or an error.
  return params.task && isError ? errorReply(INVALID_REQUEST, text) : { result: textResult(params, text, isError) };
}
