import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import {
  BaseChatModel,
  type BaseChatModelCallOptions,
  type BindToolsInput,
} from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import { ChatGenerationChunk, type ChatResult } from "@langchain/core/outputs";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";

export interface ScriptedCall {
  tool: string;
  args?: Record<string, unknown>;
  /** Unique by default. */
  id?: string;
}

export interface ScriptedStep {
  text?: string;
  calls?: ScriptedCall[];
  /** The response hit the token limit. */
  stop?: "length";
  /** Adds a call whose arguments are not JSON. */
  malformed?: boolean;
}

/** What the model was sent in one request. */
export interface SentRequest {
  messages: BaseMessage[];
  /** The text of the system messages. */
  system: string;
  tools: { name: string; description?: string; parameters?: unknown }[];
  toolNames: string[];
  toolChoice: unknown;
  /** Every call option, such as `parallel_tool_calls`. */
  options: Record<string, unknown>;
}

/** An answer, one call, a batch, a step in full, a message as it is, or an error for the provider to throw. */
export type Reply = string | ScriptedCall | ScriptedCall[] | ScriptedStep | AIMessage | Error;
export type Replier = (request: SentRequest) => Reply | Promise<Reply>;
/** One entry for each request in turn, or one function for all of them. */
export type Script = readonly (Reply | Replier)[] | Replier;

interface CallOptions extends BaseChatModelCallOptions {
  tools?: BindToolsInput[];
}

export function call(tool: string, args: Record<string, unknown> = {}, id?: string): ScriptedCall {
  return { tool, args, id };
}

/** A chat model that follows a script, whatever tools it is offered, and records what it was sent. */
export class ScriptedModel extends BaseChatModel<CallOptions> {
  readonly requests: SentRequest[] = [];
  private readonly script: Script;

  constructor(script: Script) {
    super({});
    this.script = script;
  }

  _llmType(): string {
    return "scripted";
  }

  override bindTools(tools: BindToolsInput[], options?: Partial<CallOptions>) {
    return this.withConfig({ ...options, tools });
  }

  async _generate(messages: BaseMessage[], options: this["ParsedCallOptions"]): Promise<ChatResult> {
    const message = await this.reply(messages, options);
    return { generations: [{ text: message.text, message }] };
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    runManager?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    for (const message of toChunks(await this.reply(messages, options))) {
      const chunk = new ChatGenerationChunk({ text: message.text, message });
      yield chunk;
      await runManager?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
    }
  }

  private async reply(messages: BaseMessage[], options: this["ParsedCallOptions"]): Promise<AIMessage> {
    const tools = (options.tools ?? []).map((tool) => convertToOpenAITool(tool).function);
    const request: SentRequest = {
      messages,
      system: messages.flatMap((message) => (message.type === "system" ? [message.text] : [])).join("\n"),
      tools,
      toolNames: tools.map((tool) => tool.name),
      toolChoice: options.tool_choice,
      options: { ...options },
    };
    const number = this.requests.push(request);
    const entry = typeof this.script === "function" ? this.script : this.script[number - 1];
    if (entry === undefined) throw new Error(`The script has no reply for request ${number}.`);
    const reply = typeof entry === "function" ? await entry(request) : entry;
    if (reply instanceof Error) throw reply;
    return AIMessage.isInstance(reply) ? reply : toMessage(toStep(reply), `call_${number}`);
  }
}

function toStep(reply: Exclude<Reply, AIMessage | Error>): ScriptedStep {
  if (typeof reply === "string") return { text: reply };
  if (Array.isArray(reply)) return { calls: reply };
  return "tool" in reply ? { calls: [reply] } : reply;
}

function toMessage({ text = "", calls = [], stop, malformed }: ScriptedStep, idPrefix: string): AIMessage {
  return new AIMessage({
    content: text,
    tool_calls: calls.map(({ tool, args = {}, id }, position) => ({
      type: "tool_call",
      name: tool,
      args,
      id: id ?? `${idPrefix}_${position}`,
    })),
    invalid_tool_calls: malformed
      ? [{ type: "invalid_tool_call", name: "garbled", args: "not json", id: `${idPrefix}_bad`, error: "Not JSON." }]
      : [],
    response_metadata: { finish_reason: stop ?? (calls.length > 0 ? "tool_calls" : "stop") },
  });
}

/** Text a word at a time, then the calls and the reason for stopping. */
function toChunks(message: AIMessage): AIMessageChunk[] {
  const { id, content, response_metadata, usage_metadata, additional_kwargs } = message;
  const pieces = typeof content === "string" ? (content.match(/\s*\S+|\s+/g) ?? []) : [content];
  const calls = [
    ...(message.tool_calls ?? []).map(({ name, args, id }) => ({ name, id, args: JSON.stringify(args) })),
    ...(message.invalid_tool_calls ?? []).map(({ name, args, id }) => ({ name, id, args })),
  ];
  const tool_call_chunks = calls.map((chunk, index) => ({ ...chunk, index, type: "tool_call_chunk" as const }));
  return [
    ...pieces.map((piece) => new AIMessageChunk({ id, content: piece })),
    new AIMessageChunk({ id, content: "", tool_call_chunks, response_metadata, usage_metadata, additional_kwargs }),
  ];
}
