import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, HumanMessage, RemoveMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import { type MemorySaver, REMOVE_ALL_MESSAGES } from "@langchain/langgraph";
import { type AgentMiddleware, createAgent, tool } from "langchain";
// The zod that LangChain uses. The one in this package is an older major, for BeeAI.
import { z } from "../../node_modules/zod/index.js";
import type { ScriptedCall } from "../airline/visit.ts";
import { OUTPUTS, type ShopTool } from "./turn.ts";

const ANSWER = "Your refunds are on their way.";

const SCHEMAS: Record<ShopTool, z.ZodObject> = {
  get_customer: z.object({ customer_id: z.string() }),
  search_help: z.object({ query: z.string() }),
  get_order: z.object({ order_id: z.string() }),
  update_order: z.object({ order_id: z.string(), note: z.string() }),
  refund_order: z.object({ order_id: z.string(), amount: z.number() }),
  notify_customer: z.object({ order_id: z.string(), text: z.string() }),
  close_account: z.object({}),
};

/** Does as little as a model can: any work here would add to both sides, and hide the cost of a middleware. */
class InstantModel extends BaseChatModel {
  script: ScriptedCall[] = [];
  private replies = 0;

  _llmType(): string {
    return "instant";
  }

  override bindTools(): this {
    return this;
  }

  async _generate(): Promise<ChatResult> {
    const next = this.script.shift();
    const tool_calls = next ? [{ name: next.tool, args: next.args, id: `call_${this.replies++}` }] : [];
    const text = next ? "" : ANSWER;
    return { generations: [{ text, message: new AIMessage({ content: text, tool_calls }) }] };
  }
}

export class ShopAgent {
  private readonly model = new InstantModel({});
  private readonly agent;
  private ran: string[] = [];

  constructor(middleware: readonly AgentMiddleware[], checkpointer: MemorySaver | undefined) {
    const tools = (Object.keys(SCHEMAS) as ShopTool[]).map((name) =>
      tool(
        () => {
          this.ran.push(name);
          return OUTPUTS[name];
        },
        { name, description: name, schema: SCHEMAS[name] },
      ),
    );
    this.agent = createAgent({
      model: this.model,
      tools,
      middleware,
      checkpointer,
      systemPrompt: "Help the customer.",
    });
  }

  /** One turn, a round for each call. Throws unless just the calls not scripted as refused ran, and it answered. */
  async play(
    script: readonly ScriptedCall[],
    threadId: string | undefined,
    { dropHistory = false } = {},
  ): Promise<void> {
    this.model.script = [...script];
    this.ran = [];
    const question = new HumanMessage("Four of my orders arrived damaged.");
    const { messages } = await this.agent.invoke(
      { messages: dropHistory ? [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), question] : [question] },
      { recursionLimit: 200, configurable: threadId === undefined ? {} : { thread_id: threadId } },
    );
    const expected = script.filter((call) => call.status !== "refused").map((call) => call.tool);
    const answer = messages.at(-1)?.text;
    // After a refusal, LangChain's limiter ends the run with no answer.
    const mustAnswer = expected.length === script.length;
    if (this.ran.join() !== expected.join() || (mustAnswer && answer !== ANSWER)) {
      throw new Error(`The agent should run ${expected.join()}. It ran ${this.ran.join()}, and answered: ${answer}`);
    }
  }
}
