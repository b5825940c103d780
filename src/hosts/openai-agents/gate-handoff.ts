import { getTransferMessage, type Handoff, type HandoffInputData } from "@openai/agents-core";
import { parseJsonOrText } from "../../json.ts";
import { namesTool } from "../../policy/policy.ts";
import { asArgs } from "../../runtime/batch.ts";
import { type EnclosingCall, enclosingCall } from "../../runtime/enclosing-call.ts";
import { NestedSteps } from "../../runtime/nested-steps.ts";
import type { StartedCall } from "../../runtime/run-call.ts";
import type { AnyAgent, BoundTeam } from "./binding.ts";

/** The handoff to the guarded agent. The SDK can't refuse one, so a refused handoff leads back to its source. */
export function gateHandoff(team: BoundTeam, source: AnyAgent, own: Handoff): Handoff {
  const callId = (): string => team.bound.run.batch.idOf(own.toolName) ?? "";
  const isJudged = (): boolean => namesTool(team.policy, own.toolName);
  const caller = (): EnclosingCall | undefined =>
    enclosingCall(({ boundPolicy }) => namesTool(boundPolicy.policy, own.toolName));
  /** From the conversation that this run is a subagent of. */
  let callersRefusal: string | undefined;

  const onInvokeHandoff: Handoff["onInvokeHandoff"] = async (context, args) => {
    const { run } = team.bound;
    callersRefusal = undefined;
    if (isRefused()) return source;
    // Only the handoff itself can give the next agent, so nothing stands in for it.
    const through = (started: StartedCall, execute: () => Promise<AnyAgent>): Promise<AnyAgent> =>
      started.run({
        execute,
        replace: execute,
        read: (agent) => ({ output: getTransferMessage(agent), failed: callersRefusal !== undefined }),
      });
    const invoke = async (): Promise<AnyAgent> => team.guard(await own.onInvokeHandoff(context, args));
    const pastCaller = async (): Promise<AnyAgent> => {
      const judge = caller();
      if (!judge) return invoke();
      const call = { tool: own.toolName, args: asArgs(parseJsonOrText(args)) };
      const started = await NestedSteps.of(judge).start(run.batch, callId(), call, undefined);
      if (typeof started !== "string") return through(started, invoke);
      callersRefusal = started;
      return source;
    };
    if (!isJudged()) return pastCaller();
    const started = await run.start(callId());
    return typeof started === "string" ? source : through(started, pastCaller);
  };

  const explain = (data: HandoffInputData): HandoffInputData => {
    const text = callersRefusal ?? team.bound.run.batch.verdict(callId()).message;
    const result = data.newItems.findLast((item) => item.type === "handoff_output_item");
    if (result) result.rawItem.output = { type: "text", text };
    return data;
  };
  // The SDK takes the filter before the handoff is invoked.
  const explainOrFilter = (data: HandoffInputData): HandoffInputData =>
    callersRefusal ? explain(data) : ((own.inputFilter ?? team.bound.runner.config.handoffInputFilter)?.(data) ?? data);
  const isRefused = (): boolean => isJudged() && team.bound.run.batch.verdict(callId()).verdict !== "allow";
  return Object.defineProperty(own.clone({ agent: team.guard(own.agent), onInvokeHandoff }), "inputFilter", {
    enumerable: false,
    get: () => (isRefused() ? explain : caller() ? explainOrFilter : own.inputFilter),
  });
}
