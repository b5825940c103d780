import { InputError, type Path, type Problem } from "../documents/problems.ts";
import { readLargeDocument } from "../documents/read-large-document.ts";
import { isRecord } from "../json.ts";
import { describeTools } from "../policy/describe-tools.ts";

const FORMS =
  "a list of tool definitions in OpenAI, Anthropic or MCP form, or an object with such a list under `tools`";

/** The definitions in a list, a request body or an MCP `tools/list` response. Throws an `InputError`. */
export function readToolDefinitions(text: string, file: string): unknown[] {
  const { value, locate } = readLargeDocument(text, file);
  const problems: Problem[] = [];
  const report = (path: Path, message: string): number => problems.push({ ...locate(path), file, path, message });

  let list = value;
  const path: string[] = [];
  for (const key of ["result", "tools"]) {
    if (!isRecord(list) || !(key in list)) continue;
    if (list.nextCursor) report([...path, "nextCursor"], "This is one page of a longer list. Join all its pages.");
    list = list[key];
    path.push(key);
  }
  const definitions: unknown[] = Array.isArray(list) ? list : [];
  const names = new Set<string>();
  for (const [index, definition] of definitions.entries()) {
    const name = describeTools([definition])[0]?.name;
    if (name && names.has(name)) report([...path, index], `The tool "${name}" is defined twice.`);
    else if (name) names.add(name);
    else if (!isProvidersOwn(definition)) report([...path, index], "Expected a tool definition with a `name`.");
  }
  if (names.size === 0 && problems.length === 0) report(path, `Found no tools. Expected ${FORMS}.`);
  if (problems.length > 0) throw new InputError(problems);
  return definitions;
}

/** Such as `{ "type": "web_search" }`, which no rule reaches. */
function isProvidersOwn(definition: unknown): boolean {
  return (
    isRecord(definition) && typeof definition.type === "string" && !["function", "custom"].includes(definition.type)
  );
}
