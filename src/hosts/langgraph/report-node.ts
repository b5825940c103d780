import type { BaseMessage } from "@langchain/core/messages";
import {
  Annotation,
  END,
  type LangGraphRunnableConfig,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { SetupError, TurnFailedError } from "../../errors.ts";
import { compiled, type Policy } from "../../policy/policy.ts";
import { formatInstructions } from "../../policy/prompt.ts";
import { graphNamespace, hasChannel, readChannels } from "../langchain/internals.ts";
import { latestSaid, SAID } from "../langchain/messages.ts";
import { reportMessage } from "../langchain/report-message.ts";
import { type Field, type FieldWrite, readPart, ToolrailAnnotation, writePart } from "./field.ts";
import { type AgentOptions, GraphAgent } from "./graph-agent.ts";
import { fillTemplate } from "./prompt-template.ts";
import { taskMessage } from "./shared-messages.ts";
import { paragraphs } from "./toolrail-nodes.ts";
import { writeBeforeError } from "./write-before-error.ts";

export interface ReportNodeOptions<Key extends string = string> extends AgentOptions {
  /** Who the model is: the system message, such as "You are a news analyst." Keys are filled in as in `prompt`. */
  readonly role: string;
  /** The task, with `{key}` for a value of the state, `{tool_names}` and `{format_instructions}`. */
  readonly prompt: string;
  /** The state key for the report. A turn with no report empties it. */
  readonly reportKey: Key;
  /** Show the model what the user and the team have said in the graph's `messages`. Default: `false`. */
  readonly readMessages?: boolean;
  /** Add the accepted report to the graph's `messages`, under the node's name. Default: `false`. */
  readonly appendReport?: boolean;
  /** After a failed turn: throw a `TurnFailedError`, which stops the team, or follow the edges. Default: `throw`. */
  readonly onFailure?: "throw" | "continue";
}

export type ReportNode<Key extends string> = (
  state: { readonly toolrail: Field },
  config: LangGraphRunnableConfig,
) => Promise<{ toolrail: FieldWrite; messages?: BaseMessage[] } & { [key in Key]?: string }>;

const ReportState = Annotation.Root({ ...MessagesAnnotation.spec, ...ToolrailAnnotation.spec });
const NO_REPORT = "I have no report this time. Do not rely on an earlier one of mine.";

/** A node that works with its tools for one turn, in messages of its own, and writes a report. */
export function reportNode<const Key extends string>(policy: Policy, options: ReportNodeOptions<Key>): ReportNode<Key> {
  const agent = new GraphAgent(policy, options, "reportNode");
  checkOptions(options);
  const { role, prompt, reportKey, readMessages, appendReport, onFailure = "throw" } = options;
  const supplied = {
    tool_names: agent.toolNames.join(", ") || "none",
    format_instructions: formatInstructions(compiled(policy).finish).join(" ") || "Use any format.",
  };

  return async (state, config) => {
    checkState(options, config);
    const name = String(config.metadata?.langgraph_node);
    const values = { ...state, ...supplied };
    const isPlaceholder = (key: string): boolean => Object.hasOwn(values, key) || hasChannel(config, key);
    const system = fillTemplate(role, values, { label: "role", isPlaceholder });
    const shared = readMessages ? (readChannels(config, ["messages"]).messages as BaseMessage[] | undefined) : [];
    const task = taskMessage(fillTemplate(prompt, values), shared ?? [], name);
    task.additional_kwargs[SAID] = latestSaid(shared ?? []);
    const messages = [task];
    const started = agent.startTurn(name, { ...state, messages }, config, true);
    const loop = workLoop(agent, name, (rules) => paragraphs(system, rules));
    const worked = await loop.invoke({ messages, ...started }, config);

    const { saved, ended, thoughts } = readPart(worked, name) ?? {};
    const report = ended?.status === "final" ? ended.report : "";
    const earlier = readChannels(config, [reportKey])[reportKey];
    // It gives way to empty text: `undefined` would fail a schema, or be skipped by a reducer.
    const hasEarlier = typeof earlier === "string" && earlier !== "";
    const update = {
      ...((report !== "" || hasEarlier) && { [reportKey]: report }),
      ...writePart(name, { saved, summary: { ended, thoughts } }),
    };
    if (ended?.status === "failed" && onFailure === "throw") {
      await writeBeforeError(config, update);
      const remedy = 'For a team that goes on without this report, give the node `onFailure: "continue"`.';
      throw new TurnFailedError({ ...ended, message: `The node ${name} has no report. ${ended.message} ${remedy}` });
    }
    const appended = appendReport && { messages: [reportMessage(name, report || NO_REPORT)] };
    return { ...update, ...appended } as Awaited<ReturnType<ReportNode<Key>>>;
  };
}

function checkOptions(options: ReportNodeOptions): void {
  const blank = (["role", "prompt", "reportKey"] as const).find(
    (key) => typeof options[key] !== "string" || !options[key],
  );
  if (blank) throw new SetupError(`reportNode needs \`${blank}\`, as text.`);
  if (![undefined, "throw", "continue"].includes(options.onFailure)) {
    throw new SetupError(
      `reportNode's \`onFailure\` is "throw" or "continue", not ${JSON.stringify(options.onFailure)}.`,
    );
  }
  if (options.reportKey === "messages") {
    throw new SetupError(
      "A report written to `messages` would be the user's. Use another `reportKey`, and `appendReport: true`.",
    );
  }
}

function checkState(
  { reportKey, readMessages, appendReport }: ReportNodeOptions,
  config: LangGraphRunnableConfig,
): void {
  if (!hasChannel(config, reportKey)) {
    throw new SetupError(`The state has no key ${reportKey}, so the report would be dropped. Declare it.`);
  }
  if ((readMessages || appendReport) && !hasChannel(config, "messages")) {
    throw new SetupError(
      `\`${readMessages ? "readMessages" : "appendReport"}\` needs the state's messages field. ` +
        "Add `...MessagesAnnotation.spec` or `MessagesValue` to it.",
    );
  }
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
  return { ...config, configurable: { ...config.configurable, checkpoint_ns: graphNamespace(config) } };
}
