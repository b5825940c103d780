import type { Setup } from "../shared/setup.ts";
import { toolLoop } from "../shared/tool-loop.ts";
import { SYSTEM_PROMPT } from "./agent.ts";
import { enrolmentTools } from "./tools.ts";

/** The same agent on a hand-built StateGraph. */
export function enrolmentGraph(setup: Setup) {
  const { tools, ...effects } = enrolmentTools();
  return { agent: toolLoop({ systemPrompt: SYSTEM_PROMPT, ...setup, tools }), ...effects };
}
