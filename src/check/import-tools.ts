import { InputError } from "../documents/problems.ts";
import { importModule, isModule } from "../node/import-module.ts";
import { readText } from "../node/read-text.ts";
import { describeTools } from "../policy/describe-tools.ts";
import type { CheckOptions } from "./check.ts";
import { readToolDefinitions } from "./read-tool-definitions.ts";

const LIMIT = { bytes: 32 * 1024 * 1024, words: "32 MB" };

/** The tools in a file of definitions, or those that a module exports. Throws an `InputError`. */
export async function importTools(file: string): Promise<CheckOptions["tools"]> {
  if (!isModule(file)) return readToolDefinitions(readText(file, LIMIT), file);
  const exported = await importModule(file);
  const tools = exported.tools ?? exported.default;
  if (typeof tools === "object" && tools !== null && describeTools(tools).length > 0) {
    return tools as CheckOptions["tools"];
  }
  const message = "This module exports no tools. Export a list of them, or a map by name: export const tools = [...]";
  throw new InputError([{ file, path: [], message }]);
}
