import { readYaml } from "../documents/read-yaml.ts";
import { UsageError } from "../errors.ts";
import { compilePolicy } from "./compile-policy.ts";
import type { Policy } from "./policy.ts";

export interface ParsePolicyOptions {
  /** Names the text in error messages. */
  readonly file?: string;
}

/** Reads a policy from YAML or JSON. Throws an `InputError` that lists every problem with its line and column. */
export function parsePolicy(text: string, { file }: ParsePolicyOptions = {}): Policy {
  if (typeof text !== "string")
    throw new UsageError("parsePolicy takes YAML or JSON text. For an object, use definePolicy.");
  const { value, locate } = readYaml(text, file);
  return compilePolicy(value, { locate });
}
