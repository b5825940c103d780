import { InputError } from "../documents/problems.ts";
import { isRecord } from "../json.ts";
import type { FactLoaders } from "../rules/loaded-values.ts";
import { importModule } from "./import-module.ts";

/** Reads the loaders from a module that exports them as `facts` or by default. Throws an `InputError`. */
export async function importLoaders(file: string): Promise<FactLoaders> {
  const exported = await importModule(file);
  const loaders = exported.facts ?? exported.default;
  if (isRecord(loaders)) return loaders as FactLoaders;
  const message = "This module exports no loaders. Write: export const facts = { name: async (key) => ... }";
  throw new InputError([{ file, path: [], message }]);
}
