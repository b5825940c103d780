import { printable } from "../../printable.ts";
import type { PersonsAnswer } from "../../runtime/calls.ts";
import type { Exchange } from "./exchanges.ts";
import { type Fields, fields, serialize } from "./json-rpc.ts";
import type { Peer } from "./peer.ts";
import { isModern } from "./revisions.ts";

const ELICIT = "elicitation/create";

// A client may accept a form with no fields without showing it.
const FORM = {
  type: "object",
  properties: {
    approved: { type: "boolean", title: "Approve this call" },
    reason: { type: "string", title: "If not, why not? The model is told." },
  },
  required: ["approved"],
};

/** Shows the call in the client. Only an accepted form with `approved: true` approves it. */
export async function askPerson(client: Peer, exchange: Exchange, reason: string): Promise<PersonsAnswer> {
  const { name, arguments: args } = exchange.params;
  const call = printable(`${name}(${serialize(fields(args))})`);
  const params = { message: `${call}\n\n${reason}`, requestedSchema: FORM };
  let answer: Fields;
  if (isModern(exchange.params)) {
    await exchange.requireInput({ inputRequests: { approval: { method: ELICIT, params } } });
    answer = fields(fields(exchange.params.inputResponses).approval);
  } else {
    const reply = await client.request(ELICIT, params, exchange.signal);
    if ("error" in reply) throw new Error(`The client could not show the request: ${reply.error.message}`);
    answer = reply.result;
  }
  const form = fields(answer.action === "accept" && answer.content);
  return { approved: form.approved === true, reason: typeof form.reason === "string" ? form.reason : undefined };
}
