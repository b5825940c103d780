import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { awsEvent, FORMATS, STREAMS } from "./provider-formats.ts";
import { findRejection } from "./provider-rejections.ts";

/**
 * A loopback server that speaks the APIs of OpenAI, Anthropic, Bedrock and Gemini, and keeps the bodies it was sent.
 * A reply is `{ text }`, `{ tool, args }`, `{ refusal }` or `{ error }`, with `cut: true` for the token limit, or
 * `stop` for any reason in the provider's words. It rejects what that provider does, and lists why in `rejections`.
 * `like` says who is behind Chat Completions: "mistral", or a "gateway" to Anthropic.
 */
export async function providerServer(replies, { like } = {}) {
  const bodies = [];
  const rejections = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const [, name] = /(\w[\w-]*)(?:\?.*)?$/.exec(request.url);
    const api = { "converse-stream": "converse", streamGenerateContent: "generateContent" }[name] ?? name;
    const fail = (status, message) => {
      response.writeHead(status, { "content-type": "application/json", "x-amzn-errortype": "ValidationException" });
      response.end(JSON.stringify({ type: "error", message, error: { type: "invalid_request_error", message } }));
    };
    const rejection = findRejection(like ?? api, body);
    if (rejection) {
      rejections.push(rejection);
      return fail(like === "mistral" && rejection.includes("tool_choice") ? 422 : 400, rejection);
    }
    const number = bodies.push(body);
    const reply = replies[number - 1] ?? { error: "The script has ended." };
    if (reply.error) return fail(400, reply.error);

    const isStream = body.stream || api !== name;
    const streamType = api === "converse" ? "application/vnd.amazon.eventstream" : "text/event-stream";
    response.writeHead(200, { "content-type": isStream ? streamType : "application/json" });
    const whole = FORMATS[api](reply, number);
    if (!isStream) return response.end(JSON.stringify(whole));
    for (const event of STREAMS[api](whole, reply)) {
      const label = event.type ? `event: ${event.type}\n` : "";
      response.write(api === "converse" ? awsEvent(event) : `${label}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, bodies, rejections };
}
