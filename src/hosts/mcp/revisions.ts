import { isRecord } from "../../json.ts";
import { type Fields, fields } from "./json-rpc.ts";

// Up to 2025-11-25 a client says what it can do once, in `initialize`. From 2026-07-28 each request says so.
const VERSION = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const CLIENT = "io.modelcontextprotocol/clientInfo";
const ENVELOPE = [VERSION, CAPABILITIES, CLIENT];

export function isModern(params: Fields): boolean {
  return VERSION in fields(params._meta);
}

/** The parameters that a request needs in order to be made on behalf of this one. */
export function envelopeOf(params: Fields): Fields {
  if (!isModern(params)) return {};
  return { _meta: Object.fromEntries(ENVELOPE.map((key) => [key, fields(params._meta)[key]])) };
}

/** The same, for a request of toolrail's own. */
export function ownEnvelope(client: Fields): Fields {
  return { _meta: { [VERSION]: "2026-07-28", [CAPABILITIES]: {}, [CLIENT]: client } };
}

export function canShowForm(params: Fields, initializedWith: Fields): boolean {
  const { elicitation } = isModern(params) ? fields(fields(params._meta)[CAPABILITIES]) : initializedWith;
  // Forms were the only mode before modes had names.
  return isRecord(elicitation) && ("form" in elicitation || !("url" in elicitation));
}

export function textResult(params: Fields, text: string, isError: boolean): Fields {
  return { ...(isModern(params) && { resultType: "complete" }), content: [{ type: "text", text }], isError };
}
