import { type Command, END, type LangGraphRunnableConfig, type Send } from "@langchain/langgraph";
import type { Policy } from "../../policy/policy.ts";
import { type AgentOptions, type AgentState, type AgentUpdate, GraphAgent } from "./graph-agent.ts";

export interface ToolrailNodesOptions<State = AgentState> extends AgentOptions {
  /** The policy's rules are added after it. */
  readonly systemPrompt?: string | ((state: State) => string);
  /** Needed when a graph has several agents. Each name has its own turns, evidence and limits. */
  readonly name?: string;
}

export interface ToolrailNodes<State = AgentState> {
  /** A node. Put it first: if the run brings a new user message, a turn starts here. */
  startTurn(state: State, config: LangGraphRunnableConfig): AgentUpdate;
  /** A node. It adds one message: calls, or the end of the turn. */
  callModel(state: State, config: LangGraphRunnableConfig): Promise<AgentUpdate>;
  /** A node. It judges one call, and runs it if the policy allows. Lead it back to `callModel`. */
  runTool(state: State, config: LangGraphRunnableConfig): Promise<AgentUpdate | Command[]>;
  /** The conditional edge after `callModel`: each call goes to `toolNode`, and a finished turn to `done`. */
  routeCalls<Done extends string = typeof END>(toolNode: string, done?: Done): (state: State) => Send[] | Done;
}

/** The parts of a tool-calling loop for a hand-built `StateGraph`, under a policy. */
export function toolrailNodes<State extends AgentState = AgentState>(
  policy: Policy,
  options: ToolrailNodesOptions<State>,
): ToolrailNodes<State> {
  const agent = new GraphAgent(policy, options, "toolrailNodes");
  const { name = "", systemPrompt } = options;
  return {
    startTurn: (state, config) => agent.startTurn(name, state, config),
    callModel: (state, config) =>
      agent.callModel(name, state, config, (rules) =>
        paragraphs(typeof systemPrompt === "function" ? systemPrompt(state) : systemPrompt, rules),
      ),
    runTool: (state, config) => agent.runTool(name, state, config),
    routeCalls:
      <Done extends string>(toolNode: string, done = END as Done) =>
      (state: State) => {
        const sends = agent.sendCalls(state, toolNode);
        return sends.length > 0 ? sends : done;
      },
  };
}

export function paragraphs(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}
