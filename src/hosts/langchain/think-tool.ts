import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import { createThinkTool, type ThinkTool } from "../../policy/think-tool.ts";

export interface ThinkToolOptions {
  /** Its name. Default: `think`. */
  readonly tool?: string;
  /** The parts of a thought, or `true` for goal, constraints, known, missing, options, risks and decision. */
  readonly sections?: true | readonly string[];
  /** Returns the thought itself instead of a short acknowledgement. */
  readonly echo?: boolean;
}

/** The think tool by itself, for an agent with no policy. A policy that needs one supplies its own. */
export function thinkTool(options: ThinkToolOptions = {}): StructuredToolInterface {
  return toLangChainTool(createThinkTool(options));
}

export function toLangChainTool(think: ThinkTool): StructuredToolInterface {
  const { name, description, parameters } = think;
  return tool((args) => think.reply(args as Record<string, unknown>), { name, description, schema: parameters });
}
