import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { UsageError } from "../errors.ts";
import type { EvalOptions } from "../evals/run-evals.ts";
import { errorMessage, isRecord } from "../json.ts";

const NEEDS_LOADER = ["ERR_UNKNOWN_FILE_EXTENSION", "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX"];

/** Imports the `--agent` module: its default export, and its `policy` and `tools` if it has them. */
export async function importAgent(path: string): Promise<Pick<EvalOptions, "agent" | "policy" | "tools">> {
  if (!existsSync(path)) throw new UsageError(`${path}: There is no such file.`);
  const loaded = await import(pathToFileURL(path).href).catch((error: NodeJS.ErrnoException) => {
    const hint = NEEDS_LOADER.includes(error?.code ?? "")
      ? "\nFor TypeScript, install tsx and set NODE_OPTIONS=--import=tsx."
      : "";
    throw new UsageError(`${path}: This module failed to load: ${errorMessage(error)}${hint}`, { cause: error });
  });
  // TypeScript compiled to CommonJS puts all its exports under `default`.
  const exported = isRecord(loaded.default) ? loaded.default : loaded;
  if (typeof exported.default !== "function") {
    throw new UsageError(`${path}: The default export must be a function: (setup) => (message) => agent.invoke(...).`);
  }
  return { agent: exported.default, policy: exported.policy, tools: exported.tools };
}
