import { getTransferMessage, type Handoff, type HandoffInputData } from "@openai/agents-core";
import { namesTool } from "../../policy/policy.ts";
import type { AnyAgent, BoundTeam } from "./binding.ts";

/** The handoff to the guarded agent. The SDK can't refuse one, so a refused handoff leads back to its source. */
export function gateHandoff(team: BoundTeam, source: AnyAgent, own: Handoff): Handoff {
  const callId = (): string => team.bound.run.batch.idOf(own.toolName) ?? "";
  const isJudged = (): boolean => namesTool(team.policy, own.toolName);

  const onInvokeHandoff: Handoff["onInvokeHandoff"] = async (context, args) => {
    if (!isJudged()) return team.guard(await own.onInvokeHandoff(context, args));
    const started = await team.bound.run.start(callId());
    if (typeof started === "string") return source;
    const target = await started.run({
      execute: () => own.onInvokeHandoff(context, args),
      // Only the handoff itself can give the next agent.
      replace: () => own.onInvokeHandoff(context, args),
      read: (agent) => ({ output: getTransferMessage(agent) }),
    });
    return team.guard(target);
  };

  const explain = (data: HandoffInputData): HandoffInputData => {
    const { message: text } = team.bound.run.batch.verdict(callId());
    const result = data.newItems.findLast((item) => item.type === "handoff_output_item");
    if (result) result.rawItem.output = { type: "text", text };
    return data;
  };
  const isRefused = (): boolean => isJudged() && team.bound.run.batch.verdict(callId()).verdict !== "allow";
  return Object.defineProperty(own.clone({ agent: team.guard(own.agent), onInvokeHandoff }), "inputFilter", {
    enumerable: false,
    get: () => (isRefused() ? explain : own.inputFilter),
  });
}
