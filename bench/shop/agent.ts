import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, HumanMessage, RemoveMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import { type MemorySaver, REMOVE_ALL_MESSAGES } from "@langchain/langgraph";
import { type AgentMiddleware, createAgent, tool } from "langchain";
import type { ScriptedCall } from "../airline/visit.ts";
import { ANSWER, INSTRUCTIONS, QUESTION, Script, type ScriptedAgent } from "./script.ts";

class InstantModel extends BaseChatModel {
  readonly script = new Script();

  _llmType(): string {
    return "instant";
  }

  override bindTools(): this {
    return this;
  }

  async _generate(): Promise<ChatResult> {
    const next = this.script.next();
    const tool_calls = next ? [{ name: next.tool, args: next.args, id: next.id }] : [];
    const text = next ? "" : ANSWER;
    return { generations: [{ text, message: new AIMessage({ content: text, tool_calls }) }] };
  }
}

export class ShopAgent implements ScriptedAgent {
  private readonly model = new InstantModel({});
  private readonly agent;

  constructor(middleware: readonly AgentMiddleware[], checkpointer: MemorySaver | undefined) {
    const { model } = this;
    const tools = model.script.tools.map(({ name, schema, execute }) =>
      tool(execute, { name, description: name, schema }),
    );
    this.agent = createAgent({ model, tools, middleware, checkpointer, systemPrompt: INSTRUCTIONS });
  }

  play(calls: readonly ScriptedCall[], threadId?: string, { dropHistory = false } = {}): Promise<void> {
    return this.model.script.play(calls, async () => {
      const question = new HumanMessage(QUESTION);
      const { messages } = await this.agent.invoke(
        { messages: dropHistory ? [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), question] : [question] },
        { recursionLimit: 200, configurable: threadId === undefined ? {} : { thread_id: threadId } },
      );
      return messages.at(-1)?.text;
    });
  }
}
