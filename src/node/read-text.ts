import { readFileSync } from "node:fs";
import { InputError } from "../documents/problems.ts";
import { errorMessage } from "../json.ts";

const CAUSES: Partial<Record<string, string>> = {
  ENOENT: "There is no such file.",
  EISDIR: "This is a folder, not a file.",
  ERR_ENCODING_INVALID_ENCODED_DATA: "This is not UTF-8 text. Save it as UTF-8.",
};

/** A file's text. Throws an `InputError` that names the file. */
export function readText(path: string | URL): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const message = CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? errorMessage(error);
    throw new InputError([{ file: String(path), path: [], message }]);
  }
}
