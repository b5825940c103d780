import { UsageError } from "../errors.ts";
import type { EvalOptions } from "../evals/run-evals.ts";
import { importModule } from "../node/import-module.ts";

type AgentModule = Pick<EvalOptions, "agent" | "policy" | "tools">;

/** Imports the `--agent` module: its default export, and its `policy` and `tools` if it has them. */
export async function importAgent(path: string): Promise<AgentModule> {
  const { default: agent, policy, tools } = await importModule(path);
  if (typeof agent !== "function") {
    throw new UsageError(`${path}: The default export must be a function: (setup) => (message) => agent.invoke(...).`);
  }
  return { agent, policy, tools } as AgentModule;
}
