import type { Ending } from "../../engine/ending.ts";
import { readMcpResult } from "../../engine/read-output.ts";
import { plainJson, type Reply } from "./json-rpc.ts";

/** How a server's reply to a call counts. */
export function endingOf(reply: Reply): Ending {
  // No error code shows that nothing was done: the official SDKs send "invalid params" for a bad result too.
  if ("error" in reply) return { thrown: new Error(String(reply.error.message)) };
  const { resultType = "complete" } = reply.result;
  if (resultType !== "complete") return { thrown: new Error(`The server sent a result of type ${resultType}.`) };
  const { content, structuredContent, isError } = reply.result;
  return { output: readMcpResult({ content, isError, structuredContent: plainJson(structuredContent ?? null) }) };
}
