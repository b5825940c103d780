import { outputText } from "../../json.ts";
import { type Fields, fields, plainJson, type Reply } from "./json-rpc.ts";

export type Ending = { output: string } | { output: string; failed: true } | { thrown: unknown };

/** How a server's reply to a call counts. */
export function endingOf(reply: Reply): Ending {
  // No error code shows that nothing was done: the official SDKs send "invalid params" for a bad result too.
  if ("error" in reply) return { thrown: new Error(String(reply.error.message)) };
  const { resultType = "complete", isError } = reply.result;
  if (resultType !== "complete") return { thrown: new Error(`The server sent a result of type ${resultType}.`) };
  const output = textOf(reply.result);
  return isError ? { output, failed: true } : { output };
}

function textOf({ content, structuredContent }: Fields): string {
  const texts = (Array.isArray(content) ? content : [])
    .map((block) => fields(block).text ?? fields(fields(block).resource).text)
    .filter((text) => typeof text === "string");
  if (texts.length > 0 || structuredContent === undefined) return texts.join("\n");
  return outputText(plainJson(structuredContent));
}
