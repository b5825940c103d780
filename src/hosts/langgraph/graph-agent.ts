import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { BaseMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { Command, isCommand, type LangGraphRunnableConfig, Send } from "@langchain/langgraph";
import { SetupError } from "../../errors.ts";
import type { Policy } from "../../policy/policy.ts";
import { LangChainAgent } from "../langchain/agent.ts";
import { readChannels } from "../langchain/internals.ts";
import { openCalls, withHandovers } from "../langchain/messages.ts";
import { modelStep } from "../langchain/model-step.ts";
import type { ToolrailOptions } from "../langchain/options.ts";
import type { Place } from "../langchain/place.ts";
import { mergeSaved, writeSaved } from "../langchain/saved-state.ts";
import { toolStep } from "../langchain/tool-step.ts";
import { markTurn } from "../langchain/turn-marker.ts";
import { type Field, type FieldWrite, readPart, writePart } from "./field.ts";
import { invokeModel } from "./invoke-model.ts";
import { invokeTool } from "./invoke-tool.ts";

export interface AgentOptions extends Omit<ToolrailOptions, "tools"> {
  /** With no tools bound. */
  readonly model: BaseChatModel;
  /** The policy adds the think tool. */
  readonly tools: readonly StructuredToolInterface[];
  /** `false` asks the provider for one call a step. Default: `true`. */
  readonly parallelToolCalls?: boolean;
}

export interface AgentState {
  readonly messages: BaseMessage[];
  readonly toolrail: Field;
}

export interface AgentUpdate {
  messages?: BaseMessage[];
  toolrail?: FieldWrite;
}

/** Where a `Send` tells the tool node which call of the batch is its own. */
const POSITION = "toolrail_position";

/** A model and its tools under a policy. Each `name` has a conversation of its own in the state field. */
export class GraphAgent {
  private readonly agent: LangChainAgent;
  private readonly options: AgentOptions;
  private readonly tools: readonly StructuredToolInterface[];

  constructor(policy: Policy, options: AgentOptions, host: string) {
    if (typeof options?.model?.bindTools !== "function" || !Array.isArray(options.tools)) {
      throw new SetupError(`${host} needs \`model\`, a chat model that has no tools bound yet, and \`tools\`, a list.`);
    }
    this.agent = new LangChainAgent(policy, options, host);
    this.options = options;
    this.tools = this.agent.thinkTool ? [...options.tools, this.agent.thinkTool] : options.tools;
    const twice = this.toolNames.find((name, index, names) => names.indexOf(name) !== index);
    if (twice) throw new SetupError(`${host} has two tools named ${twice}. Leave one out.`);
  }

  get toolNames(): string[] {
    return this.tools.map(({ name }) => name);
  }

  /** With `force`, a turn starts even if no user message is new. */
  startTurn(name: string, state: AgentState, config: LangGraphRunnableConfig, force = false): { toolrail: FieldWrite } {
    const place = placeOf(name, state, config);
    const saved = mergeSaved(place.saved, markTurn(place.saved, place.messages, force) ?? writeSaved({}));
    return writePart(name, { saved, summary: { thoughts: readPart(state, name)?.thoughts } });
  }

  async callModel(
    name: string,
    state: AgentState,
    config: LangGraphRunnableConfig,
    systemText: (rules: string) => string,
  ): Promise<AgentUpdate> {
    const place = placeOf(name, state, config);
    if (place.saved === undefined) {
      throw new SetupError("callModel ran before startTurn. Add startTurn as a node, and put it first on every path.");
    }
    // A returnDirect tool has given the answer.
    if (readPart(state, name)?.ended && place.messages.at(-1)?.type === "tool") return {};
    const { model, parallelToolCalls: parallel = true } = this.options;
    const { response, saved, summary } = await modelStep(
      this.agent,
      { ...place, prompted: withHandovers(place.messages), model, tools: this.tools },
      (request, fold) => {
        const messages = fold?.(request.messages) ?? request.messages;
        return invokeModel(model, { ...request, messages }, { system: systemText(request.prompt), parallel });
      },
    );
    return { messages: [response], ...writePart(name, { saved, summary: summary ?? {} }) };
  }

  /** One task a call, so that a resume runs no finished sibling again. */
  sendCalls(state: Pick<AgentState, "messages">, toolNode: string): Send[] {
    return openCalls(state.messages).calls.map((_, position) => new Send(toolNode, { ...state, [POSITION]: position }));
  }

  async runTool(name: string, sent: object, config: LangGraphRunnableConfig): Promise<AgentUpdate | Command[]> {
    const { [POSITION]: position, ...state } = sent as Record<string, unknown>;
    if (typeof position !== "number") {
      throw new SetupError(
        'runTool takes one call at a time. Reach it by addConditionalEdges(..., routeCalls("node")).',
      );
    }
    // After a resume each task has its own copy of what it was sent, but siblings must share one message.
    const place = placeOf(name, readChannels(config, ["messages", "toolrail"]), config);
    const call = openCalls(place.messages).calls[position];
    if (!call) return {};
    const tool = this.tools.find((each) => each.name === call.name);
    const { result, feedback, saved, summary } = await toolStep(
      this.agent,
      { ...place, call, tool, position },
      (gated) => invokeTool(gated, call, state, config),
    );
    const update = writePart(name, { saved, summary });
    if (isCommand(result)) return [new Command({ update }), result];
    return { messages: feedback ? [result, feedback] : [result], ...update };
  }
}

function placeOf(name: string, state: Partial<AgentState>, config: LangGraphRunnableConfig): Place {
  const saved = readPart(state, name)?.saved;
  if (!Array.isArray(state.messages)) {
    throw new SetupError("The state has no messages field. Add `...MessagesAnnotation.spec` or `MessagesValue` to it.");
  }
  return { saved, messages: state.messages, config, scope: name || undefined };
}
