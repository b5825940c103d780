import { stripVTControlCharacters, styleText } from "node:util";
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { ToolMessage } from "@langchain/core/messages";
import type { DecisionEvent } from "toolrail";
import { formatCall } from "./ran.ts";

type Colour = Parameters<typeof styleText>[0];

export function heading(text: string): void {
  console.log(`\n${styleText("bold", text)}`);
}

export function say(label: string, text: string, colour: Colour = "dim"): void {
  const lines = stripVTControlCharacters(text).split(/\r\n?|\n/);
  console.log(`  ${styleText(colour, label.padEnd(10))}${lines.join(`\n${" ".repeat(12)}`)}`);
}

/** Prints each tool that runs (as a LangChain callback) and each refusal (as toolrail's `onDecision`). */
export class Narrator extends BaseCallbackHandler {
  name = "narrator";
  override awaitHandlers = true;
  private readonly running = new Map<string, string>();
  private readonly thinkTool?: string;

  constructor(thinkTool?: string) {
    super();
    this.thinkTool = thinkTool;
  }

  readonly onDecision = (event: DecisionEvent): void => {
    if (event.type === "answer" && event.status !== "final") {
      say("rejected", `${JSON.stringify(event.text)} (${event.reasons.join(", ")})`, "red");
    }
    if (event.type !== "call") return;
    if (event.verdict === "refuse") say("refused", `${formatCall(event)}\n${event.message}`, "red");
    else if (event.mending) say("toolrail", `calls ${event.tool} itself, and puts the result in that refusal`, "cyan");
    else if (event.tool === this.thinkTool) say("thought", Object.values(event.args).join("\n"), "cyan");
  };

  override handleToolStart(
    ...[, input, runId, , , , tool]: Parameters<Required<BaseCallbackHandler>["handleToolStart"]>
  ) {
    if (tool !== this.thinkTool) this.running.set(runId, `${tool}(${input === "{}" ? "" : input})`);
  }

  override handleToolEnd(output: unknown, runId: string): void {
    const call = this.running.get(runId);
    this.running.delete(runId);
    if (call) say("ran", `${call}\n${ToolMessage.isInstance(output) ? output.text : String(output)}`, "green");
  }
}
