import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * A loopback server that speaks OpenAI's two APIs and Anthropic's, and keeps the bodies it was sent.
 * A reply is `{ text }`, `{ tool, args }` or `{ error }`, with `cut: true` for the token limit.
 */
export async function providerServer(replies) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const number = bodies.push(body);
    const reply = replies[number - 1] ?? { error: "The script has ended." };
    if (reply.error) {
      response.writeHead(400, { "content-type": "application/json" });
      return response.end(
        JSON.stringify({ type: "error", error: { type: "invalid_request_error", message: reply.error } }),
      );
    }
    response.writeHead(200, { "content-type": body.stream ? "text/event-stream" : "application/json" });
    if (body.stream) return response.end(chatStream(reply, number));
    response.end(JSON.stringify(FORMATS[request.url.split("/").at(-1)](reply, number)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, bodies };
}

const argumentText = ({ args = {} }) => (typeof args === "string" ? args : JSON.stringify(args));

function chatChoice(reply, number) {
  const call = {
    index: 0,
    id: `call_${number}`,
    type: "function",
    function: { name: reply.tool, arguments: argumentText(reply) },
  };
  return {
    message: { role: "assistant", content: reply.text ?? null, tool_calls: reply.tool && [call] },
    finish_reason: reply.cut ? "length" : reply.tool ? "tool_calls" : "stop",
  };
}

function chatStream(reply, number) {
  const { message, finish_reason } = chatChoice(reply, number);
  const chunks = [{ delta: message }, { delta: {}, finish_reason }].map((choice) =>
    JSON.stringify({ id: `r${number}`, object: "chat.completion.chunk", choices: [{ index: 0, ...choice }] }),
  );
  return [...chunks, "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
}

const FORMATS = {
  completions: (reply, number) => ({
    id: `r${number}`,
    object: "chat.completion",
    choices: [{ index: 0, ...chatChoice(reply, number) }],
  }),
  responses: (reply, number) => ({
    id: `r${number}`,
    object: "response",
    status: reply.cut ? "incomplete" : "completed",
    incomplete_details: reply.cut ? { reason: "max_output_tokens" } : null,
    output: [
      reply.tool
        ? {
            type: "function_call",
            id: `fc_${number}`,
            call_id: `call_${number}`,
            name: reply.tool,
            arguments: argumentText(reply),
          }
        : {
            type: "message",
            id: `msg_${number}`,
            role: "assistant",
            content: [{ type: "output_text", text: reply.text, annotations: [] }],
          },
    ],
  }),
  messages: (reply, number) => ({
    id: `r${number}`,
    type: "message",
    role: "assistant",
    content: [
      reply.tool
        ? { type: "tool_use", id: `toolu_${number}`, name: reply.tool, input: reply.args ?? {} }
        : { type: "text", text: reply.text },
    ],
    stop_reason: reply.cut ? "max_tokens" : reply.tool ? "tool_use" : "end_turn",
    usage: { input_tokens: 1, output_tokens: 1 },
  }),
};
