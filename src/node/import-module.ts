import { Console } from "node:console";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { InputError } from "../documents/problems.ts";
import { errorMessage, isRecord } from "../json.ts";

/** What toolrail takes from a module of the user's. */
export interface ModuleExports {
  readonly default?: unknown;
  readonly policy?: unknown;
  readonly tools?: unknown;
  readonly facts?: unknown;
}

const TYPESCRIPT = /\.[cm]?tsx?$/i;
const NEEDS_LOADER = ["ERR_UNKNOWN_FILE_EXTENSION", "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX", "ERR_MODULE_NOT_FOUND"];

export function isModule(path: string): boolean {
  return /\.[cm]?[jt]sx?$/i.test(path);
}

/** Runs a JavaScript or TypeScript module. Throws an `InputError` that names the file. */
export async function importModule(file: string): Promise<ModuleExports> {
  const refuse = (message: string): InputError => new InputError([{ file, path: [], message }]);
  if (!existsSync(file)) throw refuse("There is no such file.");
  const lacksLoader = TYPESCRIPT.test(file) && !(await registerTsx(file));
  // Standard output may be a report, or a protocol's channel.
  const usualConsole = { ...console };
  Object.assign(console, new Console(process.stderr));
  try {
    const loaded: ModuleExports = await import(pathToFileURL(file).href);
    // CommonJS puts all its exports under `default`.
    const inner = loaded.default;
    return isRecord(inner) && ["default", "policy", "tools", "facts"].some((name) => name in inner) ? inner : loaded;
  } catch (error) {
    if (lacksLoader && (NEEDS_LOADER.includes(Object(error).code) || error instanceof SyntaxError)) {
      throw refuse(`Node can't load this TypeScript alone. Install tsx: npm install -D tsx\n${errorMessage(error)}`);
    }
    throw refuse(`This module failed to load: ${errorMessage(error)}`);
  } finally {
    Object.assign(console, usualConsole);
  }
}

/** Turns on the project's own tsx, if it has one. Node alone reads only some TypeScript, and only from version 22.18. */
async function registerTsx(file: string): Promise<boolean> {
  let loader: string;
  try {
    loader = createRequire(resolve(file)).resolve("tsx");
  } catch {
    return false;
  }
  await import(pathToFileURL(loader).href);
  return true;
}
