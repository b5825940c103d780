import { type Fields, fields } from "./json-rpc.ts";
import { isModern } from "./revisions.ts";

/**
 * From revision 2026-07-28, a tool's schema may mark arguments with `x-mcp-header`, and a call over HTTP must repeat
 * them in headers. A client on standard input has none, and the SDK makes them only inside its own client.
 */
export class ParamHeaders {
  readonly #schemas = new Map<unknown, unknown>();

  learn({ tools }: Fields): void {
    for (const tool of Array.isArray(tools) ? tools : [])
      this.#schemas.set(fields(tool).name, fields(tool).inputSchema);
  }

  of({ method, params }: Fields, plain: (text: string) => string): Record<string, string> {
    const call = fields(params);
    if (method !== "tools/call" || !isModern(call)) return {};
    const headers = headersIn(this.#schemas.get(call.name), call.arguments);
    return Object.fromEntries(headers.map(([name, text]) => [`Mcp-Param-${name}`, encode(plain(text))]));
  }
}

function headersIn(schema: unknown, value: unknown): [string, string][] {
  const { properties, "x-mcp-header": name } = fields(schema);
  if (value === undefined || value === null) return [];
  if (typeof value !== "object") return typeof name === "string" ? [[name, String(value)]] : [];
  return Object.entries(fields(properties)).flatMap(([key, inner]) => headersIn(inner, fields(value)[key]));
}

function encode(text: string): string {
  const isPlain = /^[\t -~]+$/.test(text) && text === text.trim() && !/^=\?base64\?.*\?=$/.test(text);
  return isPlain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}
