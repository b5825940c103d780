import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A path in the public recordings, which are read in place and never copied into the project. */
export function sharedTrace(path: string): string {
  return fileURLToPath(new URL(`../../../shared/traces/${path}`, import.meta.url));
}

/** For `describe.skipIf(!hasSharedTraces)`. */
export const hasSharedTraces: boolean = existsSync(sharedTrace("expected.json"));
