import { fileURLToPath } from "node:url";
import { UsageError } from "../errors.ts";
import { parsePolicy } from "../policy/parse-policy.ts";
import type { Policy } from "../policy/policy.ts";
import { isUrl } from "../realm.ts";
import { readText } from "./read-text.ts";

/** Reads a policy from a YAML or JSON file. Throws an `InputError` that lists every problem with its place. */
export function loadPolicy(path: string | URL): Policy {
  const file = isUrl(path) ? fileURLToPath(path) : path;
  if (/\.[cm]?[jt]s$/i.test(file))
    throw new UsageError(`${file} is a module. Import it: loadPolicy reads YAML or JSON.`);
  return parsePolicy(readText(file), { file });
}
