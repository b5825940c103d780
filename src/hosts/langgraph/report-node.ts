import { HumanMessage } from "@langchain/core/messages";
import {
  Annotation,
  END,
  type LangGraphRunnableConfig,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { SetupError } from "../../errors.ts";
import { compiled, type Policy } from "../../policy/policy.ts";
import { formatInstructions } from "../../policy/prompt.ts";
import { type Field, type FieldWrite, readPart, ToolrailAnnotation, writePart } from "./field.ts";
import { type AgentOptions, GraphAgent } from "./graph-agent.ts";
import { fillTemplate } from "./prompt-template.ts";
import { hasChannel } from "./read-channel.ts";
import { paragraphs } from "./toolrail-nodes.ts";

export interface ReportNodeOptions<Key extends string = string> extends AgentOptions {
  /** Who the model is: the system message, such as "You are a news analyst." */
  readonly role: string;
  /** The task, with `{key}` for a value of the state, `{tool_names}` and `{format_instructions}`. */
  readonly prompt: string;
  /** The state key for the report. It is written only on a final answer. */
  readonly reportKey: Key;
}

export type ReportNode<Key extends string> = (
  state: { readonly toolrail: Field },
  config: LangGraphRunnableConfig,
) => Promise<{ toolrail: FieldWrite } & { [key in Key]?: string }>;

const ReportState = Annotation.Root({ ...MessagesAnnotation.spec, ...ToolrailAnnotation.spec });

/** A node that works with its tools for one turn, in messages of its own, and writes a report. */
export function reportNode<const Key extends string>(policy: Policy, options: ReportNodeOptions<Key>): ReportNode<Key> {
  const agent = new GraphAgent(policy, options, "reportNode");
  const blank = (["role", "prompt", "reportKey"] as const).find(
    (key) => typeof options[key] !== "string" || !options[key],
  );
  if (blank) throw new SetupError(`reportNode needs \`${blank}\`, as text.`);
  const { role, prompt, reportKey } = options;
  const supplied = {
    tool_names: agent.toolNames.join(", ") || "none",
    format_instructions: formatInstructions(compiled(policy).finish).join(" ") || "Use any format.",
  };
  const systemText = (rules: string): string => paragraphs(role, rules);
  const loops = new Map<string, ReturnType<typeof workLoop>>();

  return async (state, config) => {
    if (!hasChannel(config, reportKey)) {
      throw new SetupError(`The state has no key ${reportKey}, so the report would be dropped. Declare it.`);
    }
    const name = String(config.metadata?.langgraph_node);
    const messages = [new HumanMessage(fillTemplate(prompt, { ...state, ...supplied }))];
    const started = agent.startTurn(name, { ...state, messages }, config, true);

    const loop = loops.get(name) ?? workLoop(agent, name, systemText);
    loops.set(name, loop);
    const worked = await loop.invoke({ messages, ...started }, config);

    const { saved, ended, thoughts } = readPart(worked, name) ?? {};
    const report = ended?.status === "final" && ended.report !== "" ? { [reportKey]: ended.report } : {};
    return { ...report, ...writePart(name, { saved, summary: { ended, thoughts } }) } as Awaited<
      ReturnType<ReportNode<Key>>
    >;
  };
}

/** A subgraph, so that the parent's checkpointer saves each step and an approval resumes where it stopped. */
function workLoop(agent: GraphAgent, name: string, systemText: (rules: string) => string) {
  return new StateGraph(ReportState)
    .addNode("model", (state, config) => agent.callModel(name, state, asSeenByParent(config), systemText))
    .addNode("tools", (state, config) => agent.runTool(name, state, config))
    .addEdge(START, "model")
    .addConditionalEdges("model", (state) => [...agent.sendCalls(state, "tools"), END], ["tools", END])
    .addEdge("tools", "model")
    .compile();
}

/** The loop forgets its state, but the parent keeps it. Whether limits last is for the parent's namespace to say. */
function asSeenByParent(config: LangGraphRunnableConfig): LangGraphRunnableConfig {
  const checkpoint_ns = String(config.configurable?.checkpoint_ns).split("|").slice(0, -1).join("|");
  return { ...config, configurable: { ...config.configurable, checkpoint_ns } };
}
