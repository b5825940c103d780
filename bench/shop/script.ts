// The zod that the frameworks use. The one in this package is an older major, for BeeAI.
import { z } from "../../node_modules/zod/index.js";
import type { ScriptedCall } from "../airline/visit.ts";
import { OUTPUTS, type ShopTool } from "./turn.ts";

export const INSTRUCTIONS = "Help the customer.";
export const QUESTION = "Four of my orders arrived damaged.";
export const ANSWER = "Your refunds are on their way.";

const SCHEMAS: Record<ShopTool, z.ZodObject> = {
  get_customer: z.object({ customer_id: z.string() }),
  search_help: z.object({ query: z.string() }),
  get_order: z.object({ order_id: z.string() }),
  update_order: z.object({ order_id: z.string(), note: z.string() }),
  refund_order: z.object({ order_id: z.string(), amount: z.number() }),
  notify_customer: z.object({ order_id: z.string(), text: z.string() }),
  close_account: z.object({}),
};

export interface ScriptedAgent {
  /** One turn, a round for each call. Throws unless just the calls not scripted as refused ran, and it answered. */
  play(calls: readonly ScriptedCall[]): Promise<void>;
}

/** The model's replies and the tools of one agent. They do as little as they can, so that nothing hides a cost. */
export class Script {
  readonly tools = (Object.keys(SCHEMAS) as ShopTool[]).map((name) => ({
    name,
    schema: SCHEMAS[name],
    execute: (): string => {
      this.ran.push(name);
      return OUTPUTS[name];
    },
  }));

  private left: ScriptedCall[] = [];
  private ran: string[] = [];
  private replies = 0;

  /** The model's next call. With none, it answers. */
  next(): (ScriptedCall & { readonly id: string }) | undefined {
    const call = this.left.shift();
    return call && { ...call, id: `call_${this.replies++}` };
  }

  async play(calls: readonly ScriptedCall[], run: () => Promise<unknown>): Promise<void> {
    this.left = [...calls];
    this.ran = [];
    const answer = await run();
    const expected = calls.filter((call) => call.status !== "refused").map((call) => call.tool);
    // After a refusal, LangChain's limiter ends the run with no answer.
    const mustAnswer = expected.length === calls.length;
    if (this.ran.join() !== expected.join() || (mustAnswer && answer !== ANSWER)) {
      throw new Error(`The agent should run ${expected.join()}. It ran ${this.ran.join()}, and answered: ${answer}`);
    }
  }
}
