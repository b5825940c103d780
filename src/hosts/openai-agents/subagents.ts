import {
  Agent,
  type FunctionTool,
  getClientToolSearchExecutor,
  getHandoff,
  type RunContext,
  type Tool,
} from "@openai/agents-core";
import { SetupError } from "../../errors.ts";
import { enclosingCall, innermostCall, nextJudge, tooLateToJudge } from "../../runtime/enclosing-call.ts";
import { NestedSteps } from "../../runtime/nested-steps.ts";
import { warnOnce } from "../../runtime/warn-once.ts";
import type { AnyAgent } from "./binding.ts";
import { watchServers } from "./read-result.ts";
import { type Invocation, runAdmitted } from "./run-admitted.ts";
import { thinkTool } from "./think-tool.ts";
import { parseArgs, toolName } from "./tool-args.ts";

// An agent that a tool runs is in a closure, where no stand-in can take its place. So Agent's own methods are wrapped.
// Outside a gated call they do what they did.

const { asTool, getAllTools, getSystemPrompt } = Agent.prototype as AnyAgent;
const agentsBehind = new WeakMap<object, AnyAgent>();
/** Stand-ins have a gate and a prompt of their own. */
const standIns = new WeakSet<object>();

Object.assign(Agent.prototype, {
  asTool(this: AnyAgent, ...args: unknown[]) {
    const tool = asTool.apply(this, args as never);
    agentsBehind.set(tool.invoke, this);
    return tool;
  },

  /** The SDK calls it once before each request, so the calls of these tools are those of one response. */
  async getAllTools(this: AnyAgent, ...args: Parameters<AnyAgent["getAllTools"]>): Promise<Tool[]> {
    if (!innermostCall()) return getAllTools.apply(this, args);
    watchServers(this.mcpServers);
    const own = await getAllTools.apply(this, args);
    checkReach(this, own);
    if (standIns.has(this)) return own;
    const caller = enclosingCall(() => true);
    if (caller) await NestedSteps.of(caller).endIdle();
    const boundPolicy = caller?.home.boundPolicy;
    const think = boundPolicy?.asksToThink(own.map(toolName)) ? thinkTool(boundPolicy.policy) : [];
    const tools = [...think.filter(({ name }) => !own.some((tool) => tool.name === name)), ...own];
    return tools.map((tool) => (tool.type === "function" ? gateInside(tool, tools) : tool));
  },

  async getSystemPrompt(this: AnyAgent, context: RunContext): Promise<string | undefined> {
    const own = await getSystemPrompt.call(this, context);
    const boundPolicy = standIns.has(this) ? undefined : enclosingCall(() => true)?.home.boundPolicy;
    const rules = boundPolicy?.promptFor([...this.tools, ...(await this.getMcpTools(context))].map(toolName));
    return rules ? [own, rules].filter(Boolean).join("\n\n") : own;
  },
});

export function noteStandIn(agent: AnyAgent): void {
  standIns.add(agent);
}

/** The agents that an agent's tools run, directly or not, as far as `asTool()` made them after this module loaded. */
export function subagentsOf(agents: Iterable<AnyAgent>): AnyAgent[] {
  const behind = ({ tools }: AnyAgent): AnyAgent[] =>
    tools.flatMap((tool) => (tool.type === "function" && agentsBehind.get(tool.invoke)) || []);
  const found = new Set([...agents].flatMap(behind));
  for (const agent of found)
    for (const next of [...behind(agent), ...agent.handoffs.map((target) => getHandoff(target).agent)]) found.add(next);
  return [...found];
}

/** Runs a call through the gate of each conversation that it is made in, and has not been judged in. */
export async function invokeInside(invocation: Invocation, response: object): Promise<unknown> {
  const { tool, context, input, details, parsed } = invocation;
  const [name, id] = [toolName(tool), details?.toolCall?.callId];
  const judge = nextJudge(tool, { name, id });
  if (!judge) return tool.invoke(context, input, details);
  const call = { tool: name, args: parsed.args };
  const approved = isApprovedOnce(invocation);
  const started = judge.hasReturned
    ? tooLateToJudge(name)
    : await NestedSteps.of(judge).start(response, id, call, details?.signal, approved);
  return runAdmitted(invocation, started, judge.home, () => invokeInside(invocation, response));
}

function gateInside(tool: FunctionTool, response: object): FunctionTool {
  const name = toolName(tool);
  const steps = (): NestedSteps | undefined => {
    const judge = enclosingCall(({ boundPolicy }) => boundPolicy.covers(name));
    return judge && NestedSteps.of(judge);
  };
  return {
    ...tool,
    inputGuardrails: tool.inputGuardrails?.map((guardrail) => ({
      ...guardrail,
      async run(data) {
        const output = await guardrail.run(data);
        if (output.behavior && output.behavior.type !== "allow") steps()?.stopExpecting(response, data.toolCall.callId);
        return output;
      },
    })),
    needsApproval: async (context, written, id = "") => {
      const { args, problem } = parseArgs(tool, JSON.stringify(written));
      if (problem !== undefined) return false;
      const verdict = (await steps()?.judge(response, id, { tool: name, args }))?.verdict(id).verdict;
      const asks =
        verdict === "ask" || (verdict !== "refuse" && (await tool.needsApproval(context, args as never, id)));
      if (asks) steps()?.stopExpecting(response, id);
      return asks;
    },
    invoke: (context, input, details) =>
      invokeInside({ tool, context, input, details, parsed: parseArgs(tool, input) }, response),
  };
}

/** "Always approve" answers for any id, and so for no call in particular. */
function isApprovedOnce({ tool, context, details }: Invocation): boolean {
  const isApproved = (callId = ""): boolean => context.isToolApproved({ toolName: toolName(tool), callId }) === true;
  return isApproved(details?.toolCall?.callId) && !isApproved(crypto.randomUUID());
}

/** The SDK has no way to refuse these, so the subagent does not start. A stand-in's handoffs have a gate. */
function checkReach(agent: AnyAgent, tools: readonly Tool[]): void {
  const stop = (message: string): never => {
    // The SDK shows nobody an error that comes out of a tool.
    warnOnce(message);
    throw new SetupError(message);
  };
  if (
    tools.some((tool) => getClientToolSearchExecutor(tool)) &&
    enclosingCall(({ boundPolicy }) => !boundPolicy.isTrial)
  )
    stop(
      `The subagent "${agent.name}" has a client-side tool search, which adds tools that toolrail can't gate. Use an Agent that lists its tools.`,
    );
  const handoffs = standIns.has(agent) ? [] : agent.handoffs.map((target) => getHandoff(target).toolName);
  for (const name of [...tools.flatMap((tool) => (tool.type === "function" ? [] : tool.name)), ...handoffs]) {
    if (enclosingCall(({ boundPolicy }) => boundPolicy.needsGateOn(name)))
      stop(
        `A rule covers ${name}, which toolrail can't gate in the subagent "${agent.name}". Leave it out of the rule.`,
      );
  }
}
