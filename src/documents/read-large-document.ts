import { errorMessage } from "../json.ts";
import { withoutJsonComments } from "./json-comments.ts";
import { InputError, type Locate } from "./problems.ts";
import { MAX_DOCUMENT_LENGTH, readYaml, type YamlDocument } from "./read-yaml.ts";

/** As `readYaml`, but JSON may be of any length and depth. Past that function's limits, a value's place is just the file. */
export function readLargeDocument(text: string, file: string): YamlDocument {
  let value: unknown;
  try {
    value = JSON.parse(withoutJsonComments(text));
  } catch (error) {
    if (text.length <= MAX_DOCUMENT_LENGTH) return readYaml(text, file);
    const message = `A file of more than ${MAX_DOCUMENT_LENGTH} characters must be JSON. ${errorMessage(error)}`;
    throw new InputError([{ file, path: [], message }]);
  }
  let locate: Locate | undefined;
  return {
    value,
    locate: (path, key) => {
      locate ??= locatorOf(text, file);
      return locate(path, key);
    },
  };
}

function locatorOf(text: string, file: string): Locate {
  try {
    return readYaml(text, file).locate;
  } catch {
    return () => ({ file });
  }
}
