import { InputError } from "../documents/problems.ts";
import { isRecord } from "../json.ts";
import { compilePolicy } from "../policy/compile-policy.ts";
import { isPolicy, type Policy } from "../policy/policy.ts";
import { importModule, isModule } from "./import-module.ts";
import { loadPolicy } from "./load-policy.ts";

/** Reads a policy from YAML or JSON, or from a module that exports it as `policy` or by default. Throws an `InputError`. */
export async function importPolicy(file: string): Promise<Policy> {
  if (!isModule(file)) return loadPolicy(file);
  const exported = await importModule(file);
  const policy = exported.policy ?? exported.default;
  if (isPolicy(policy)) return policy;
  if (isRecord(policy) && "version" in policy) return compilePolicy(policy, { locate: () => ({ file }) });
  const message = "This module exports no policy. Write: export const policy = definePolicy({ version: 1, ... })";
  throw new InputError([{ file, path: [], message }]);
}
