import { createInterface } from "node:readline";
import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { Policy } from "toolrail";
import { carelessScript, type Move } from "./careless-script.ts";
import type { Flags } from "./flags.ts";
import { liveModel } from "./live-model.ts";
import { heading, Narrator, say } from "./narrator.ts";
import { ScriptedModel } from "./scripted-model.ts";
import type { Setup } from "./setup.ts";

/** What `createAgent` and a compiled graph have in common. */
export interface ChatAgent {
  invoke(
    input: { messages: { role: "user"; content: string }[] },
    config: RunnableConfig,
  ): Promise<{ messages: BaseMessage[] }>;
}

export interface Chat<Built extends { agent: ChatAgent }> {
  build(setup: Setup): Built;
  policy: Policy;
  context?: Record<string, unknown>;
  /** The scripted user's message, and the scripted model's moves. */
  script: { user: string; moves: Move[] };
  /** One line on the side effects so far. */
  summary(built: Built): string;
}

/** Sends one user message, always on the same thread. */
export function send(agent: ChatAgent, content: string, config: RunnableConfig & { context?: unknown } = {}) {
  const messages = [{ role: "user" as const, content }];
  return agent.invoke({ messages }, { configurable: { thread_id: "example" }, recursionLimit: 50, ...config });
}

/** Plays the script without the policy and with it or, given `--model`, lets the user type. */
export async function runChat<Built extends { agent: ChatAgent }>(chat: Chat<Built>, flags: Flags): Promise<void> {
  const host = flags.graph ? "StateGraph" : "createAgent";
  if (flags.model) {
    const turn = open(chat, { model: await liveModel(flags.model, flags.baseUrl), policy: chat.policy });
    console.log(`${flags.model} on ${host}, with the policy. Ctrl+D ends the chat. Try: ${chat.script.user}`);
    return forEachTypedLine(turn);
  }
  console.log(`A real ${host} with a scripted model, which makes the same mistakes in both runs.`);
  for (const policy of [undefined, chat.policy]) {
    heading(policy ? "With the policy" : "Without the policy");
    say("user", chat.script.user);
    await open(chat, { model: new ScriptedModel(carelessScript(chat.script.moves)), policy })(chat.script.user);
  }
  console.log("\nTo chat with a live model, add --model NAME, and --base-url URL for your own server.");
}

function open<Built extends { agent: ChatAgent }>(chat: Chat<Built>, setup: Setup) {
  const narrator = new Narrator(setup.policy?.thinkTool?.name);
  const built = chat.build({ ...setup, options: { onDecision: narrator.onDecision } });
  return async (message: string) => {
    const result = await send(built.agent, message, { context: chat.context ?? {}, callbacks: [narrator] });
    say("agent", result.messages.at(-1)?.text ?? "");
    say("result", chat.summary(built), "yellow");
  };
}

async function forEachTypedLine(turn: (line: string) => Promise<void>): Promise<void> {
  const lines = createInterface({ input: process.stdin });
  try {
    process.stdout.write("> ");
    for await (const line of lines) {
      if (line.trim()) await turn(line);
      process.stdout.write("> ");
    }
  } finally {
    lines.close();
  }
}
