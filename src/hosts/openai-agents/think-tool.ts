import { tool as defineTool, type Tool } from "@openai/agents-core";
import type { Policy } from "../../policy/policy.ts";
import { asArgs } from "../../runtime/batch.ts";

export function thinkTool({ thinkTool: think }: Policy): Tool[] {
  if (!think) return [];
  const { name, description, parameters } = think;
  const required = [...parameters.required];
  const made = defineTool({
    name,
    description,
    parameters: { ...parameters, required },
    execute: (args) => think.reply(asArgs(args)),
  });
  // The SDK respells a name with dashes.
  return [{ ...made, name }];
}
