import { readFileSync, statSync } from "node:fs";
import { InputError } from "../documents/problems.ts";
import { MAX_DOCUMENT_LENGTH } from "../documents/read-yaml.ts";
import { errorMessage } from "../json.ts";

const CAUSES: Partial<Record<string, string>> = {
  ENOENT: "There is no such file.",
  EISDIR: "This is a folder, not a file.",
  ERR_ENCODING_INVALID_ENCODED_DATA: "This is not UTF-8 text. Save it as UTF-8.",
};

/** No character of a JavaScript string takes more than three bytes. */
const DOCUMENT_LIMIT = { bytes: 3 * MAX_DOCUMENT_LENGTH + 3, words: `${MAX_DOCUMENT_LENGTH} characters` };

/** A file's text. One that is past the limit is not read. Throws an `InputError` that names the file. */
export function readText(path: string | URL, limit = DOCUMENT_LIMIT): string {
  try {
    if (statSync(path).size > limit.bytes) throw new Error(`This is longer than the limit of ${limit.words}.`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const message = CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? errorMessage(error);
    throw new InputError([{ file: String(path), path: [], message }]);
  }
}
