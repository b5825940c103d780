import { faithfulText } from "../expressions/json-text.ts";
import { isRecord } from "../json.ts";
import { withLimitedDepth } from "../nesting.ts";

type Fields = Record<string, unknown>;

const READ: unique symbol = Symbol.for("toolrail.output");

/** A tool's output as rules see it. */
export interface Output {
  readonly text: string;
  /** The JSON of `result`, where that is not the text. */
  readonly structured?: string | undefined;
  /** It came flagged as an error, which does not say that nothing happened. */
  readonly isError: boolean;
}

const MCP_RESULT_KEYS = new Set(["content", "structuredContent", "isError", "_meta", "resultType"]);
const TEXT_TYPES = new Set(["text", "input_text", "output_text"]);
const TEXT_BLOCK_KEYS = new Set(["type", "text", "annotations", "_meta", "cache_control", "citations", "providerData"]);
const MEDIA_TYPE = /^(?:input_)?(?:image|audio|video|file|document|media|resource)(?:[-_][a-z]+)?$/;
const MEDIA_KEY = /^(?:data|source|resource|uri|url|image|file|(?:image|file)_(?:url|id|data))$/;

/** The one reading of an output, for every host and every recording, so that a rule means the same on all. */
export function readOutput(output: unknown): Output {
  if (typeof output !== "object" || output === null) return { text: faithfulText(output), isError: false };
  if (READ in output) return output as unknown as Output;
  if (isMcpResult(output)) return readMcpResult(output);
  const blocks: unknown[] = Array.isArray(output) ? output : [output];
  if (blocks.some(isTextBlock) && blocks.every(isBlock)) return readMcpResult({ content: blocks });
  return { text: jsonOf(output), isError: false };
}

/** For what is known to come from an MCP server, whatever other fields and blocks it has. */
export function readMcpResult({ content, structuredContent, isError }: Fields): Output {
  const texts = (Array.isArray(content) ? content : []).flatMap((block) => textOfBlock(block) ?? []);
  const structured =
    structuredContent === undefined || structuredContent === null ? undefined : jsonOf(structuredContent);
  return asOutput({
    text: texts.length > 0 ? texts.join("\n") : (structured ?? ""),
    structured,
    isError: Boolean(isError),
  });
}

/** Marks an output that has been read, as by a recording, so that `readOutput` takes it as it is. */
export function asOutput({ text, structured, isError }: Output): Output {
  return new ReadOutput(text, structured === text ? undefined : structured, isError);
}

class ReadOutput implements Output {
  readonly text: string;
  readonly structured: string | undefined;
  readonly isError: boolean;

  constructor(text: string, structured: string | undefined, isError: boolean) {
    this.text = text;
    this.structured = structured;
    this.isError = isError;
  }

  get [READ](): true {
    return true;
  }
}

/** An application's own object may have a `content` list too. Its other fields give it away. */
function isMcpResult(value: object): value is Fields {
  if (!isRecord(value) || !Object.keys(value).every((key) => MCP_RESULT_KEYS.has(key))) return false;
  const { content, structuredContent, isError } = value;
  if (!Array.isArray(content)) return content === undefined && structuredContent !== undefined;
  return content.every(isBlock) && (content.length > 0 || structuredContent !== undefined || isError !== undefined);
}

function isBlock(value: unknown): boolean {
  if (!isRecord(value) || typeof value.type !== "string") return false;
  return isTextBlock(value) || (MEDIA_TYPE.test(value.type) && Object.keys(value).some((key) => MEDIA_KEY.test(key)));
}

function isTextBlock(value: unknown): boolean {
  if (!isRecord(value) || textOfBlock(value) === undefined) return false;
  return value.type === "resource" || Object.keys(value).every((key) => TEXT_BLOCK_KEYS.has(key));
}

function textOfBlock(block: unknown): string | undefined {
  if (!isRecord(block)) return undefined;
  const { type, resource } = block;
  const text = type === "resource" && isRecord(resource) ? resource.text : TEXT_TYPES.has(String(type)) && block.text;
  return typeof text === "string" ? text : undefined;
}

function jsonOf(value: unknown): string {
  try {
    return faithfulText(value);
  } catch (error) {
    // The call has had its effect, so its end must be recorded however deep its output is.
    if (error instanceof RangeError) return faithfulText(withLimitedDepth(value));
    throw error;
  }
}
