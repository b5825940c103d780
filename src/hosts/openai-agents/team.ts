import {
  Agent,
  getClientToolSearchExecutor,
  getHandoff,
  type RunContext,
  type Runner,
  type Tool,
} from "@openai/agents-core";
import { SetupError } from "../../errors.ts";
import { canonicalJson } from "../../json.ts";
import { describeTools, type ToolInfo } from "../../policy/describe-tools.ts";
import type { Policy } from "../../policy/policy.ts";
import { namesTool, readsAnnotations } from "../../policy/policy.ts";
import type { AgentRun } from "../../runtime/agent-run.ts";
import type { RunSetup } from "../../runtime/guarded-conversation.ts";
import { annotationsByName } from "./annotations.ts";
import type { AnyAgent, Binding, BoundTeam } from "./binding.ts";
import { gateHandoff } from "./gate-handoff.ts";
import { gateTool } from "./gate-tool.ts";
import { guardModel } from "./guard-model.ts";
import { watchServers } from "./read-result.ts";
import { stopBehavior } from "./stop-behavior.ts";
import { noteStandIn, subagentsOf } from "./subagents.ts";
import { thinkTool } from "./think-tool.ts";
import { toolName } from "./tool-args.ts";

const members = new WeakMap<AnyAgent, { readonly team: Team; readonly own: AnyAgent }>();

/** Guarded stand-ins for an agent and all that it can hand off to. A `RunState` keeps them, so they outlive a run. */
export class Team implements BoundTeam {
  readonly first: AnyAgent;
  policy: Policy;
  private readonly guarded = new Map<AnyAgent, AnyAgent>();
  private binding: Binding | undefined;

  constructor(policy: Policy, first: AnyAgent) {
    this.policy = policy;
    this.first = this.guard(first);
  }

  static of(agent: AnyAgent): Team | undefined {
    return members.get(agent)?.team;
  }

  get bound(): Binding {
    if (this.binding) return this.binding;
    throw new SetupError(
      "These agents are guarded by toolrail. Run them with the conversation's run(), not the SDK's.",
    );
  }

  /** Returns the way to release them: a result's `lastAgent` must not carry this run into another. */
  bind(policy: Policy, run: AgentRun, runner: Runner, isKeptByServer: boolean): () => void {
    this.policy = policy;
    this.binding = { run, runner, isKeptByServer, deferred: [] };
    return () => {
      if (this.binding?.run === run) this.binding = undefined;
    };
  }

  async settle(): Promise<void> {
    for (const record of this.bound.deferred.splice(0)) await record();
  }

  guard(agent: AnyAgent): AnyAgent {
    const own = members.get(agent)?.own ?? agent;
    const known = this.guarded.get(own);
    if (known) return known;
    checkAgent(own);
    // Unlike a clone, this keeps the agent's listeners, and the SDK still finds the agents behind its tools.
    const guarded: AnyAgent = Object.create(own);
    this.guarded.set(own, guarded);
    members.set(guarded, { team: this, own });
    let offered: Tool[] = [];
    guarded.getAllTools = async (...args) => {
      offered = [...(await own.getAllTools.apply(guarded, args)), ...thinkTool(this.policy)];
      return offered.map((tool) => (tool.type === "function" ? gateTool(this, tool) : tool));
    };
    guarded.clone = own.clone.bind(own);
    noteStandIn(guarded);
    watchServers(own.mcpServers);
    guarded.model = guardModel(this, own, () => offered);
    guarded.toolUseBehavior = stopBehavior(this, own.toolUseBehavior);
    guarded.handoffs = own.handoffs.map((target) => gateHandoff(this, guarded, getHandoff(target)));
    return guarded;
  }

  /** The tools of all the agents. A handoff counts as one if the policy names it. */
  async listTools(policy: Policy, context: RunContext): Promise<Pick<RunSetup, "tools" | "otherTools" | "outside">> {
    const tools = new Map<string, ToolInfo>();
    const outside = new Map<string, string>();
    const isSame = ({ annotations }: ToolInfo, name: string): boolean =>
      canonicalJson(annotations) === canonicalJson(tools.get(name)?.annotations);
    const add = (name: string, definition: object): void => {
      for (const info of describeTools({ [name]: definition }))
        tools.set(
          name,
          tools.has(name)
            ? { ...info, args: undefined, annotations: isSame(info, name) ? info.annotations : undefined }
            : info,
        );
    };
    for (const agent of this.guarded.keys()) {
      const annotations = await annotationsByName(readsAnnotations(policy) ? agent.mcpServers : []);
      for (const tool of [...agent.tools, ...(await agent.getMcpTools(context))]) {
        const isServed = !agent.tools.includes(tool);
        add(toolName(tool), isServed ? { ...tool, annotations: annotations.get(toolName(tool)) } : tool);
        if (tool.type !== "function") outside.set(tool.name, "is not a function tool");
      }
      for (const { toolName: name, toolDescription, inputJsonSchema } of agent.handoffs.map(getHandoff)) {
        if (namesTool(policy, name)) add(name, { description: toolDescription, parameters: inputJsonSchema });
      }
    }
    const otherTools: ToolInfo[] = [];
    for (const agent of subagentsOf(this.guarded.keys())) {
      for (const tool of [...agent.tools, ...(await agent.getMcpTools(context))]) {
        otherTools.push(...describeTools({ [toolName(tool)]: tool }));
        if (tool.type !== "function") outside.set(tool.name, "is not a function tool");
      }
    }
    return { tools: [...tools.values()], otherTools, outside };
  }
}

function checkAgent(agent: AnyAgent): void {
  // The gate relies on what one copy of the SDK remembers about its tools.
  if (!(agent instanceof Agent)) {
    throw new SetupError(
      "Expected an Agent from the copy of @openai/agents-core that toolrail imports. Load the SDK with `import`, not `require`, and check `npm ls @openai/agents-core` for a second version.",
    );
  }
  const isSandbox = Object.getOwnPropertySymbols(agent).some(({ description }) =>
    description?.endsWith("sandbox_agent"),
  );
  if (isSandbox || agent.tools.some((tool) => getClientToolSearchExecutor(tool))) {
    const cause = isSandbox ? "is a SandboxAgent" : "has a client-side tool search";
    throw new SetupError(
      `"${agent.name}" ${cause}, which adds tools that toolrail can't gate. Use an Agent that lists its tools.`,
    );
  }
}
