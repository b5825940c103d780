import type { Ending } from "../engine/ending.ts";
import { isRecord } from "../json.ts";

/** Frameworks wrap text in blocks, as MCP does. Rules read the text itself, so that they mean the same on every host. */
export function endingOf(output: unknown, failed = isRecord(output) && output.isError === true): Ending {
  const blocks = isRecord(output) && Array.isArray(output.content) ? output.content : [output].flat();
  const texts = blocks.flatMap((block) =>
    isRecord(block) && block.type === "text" && typeof block.text === "string" ? [block.text] : [],
  );
  return { output: texts.length > 0 && texts.length === blocks.length ? texts.join("\n") : output, failed };
}
