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
    const api = request.url.split("/").at(-1);
    const whole = FORMATS[api](reply, number);
    if (!body.stream) return response.end(JSON.stringify(whole));
    for (const event of STREAMS[api](whole, reply)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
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

const STREAMS = {
  completions: ({ id, choices: [{ message, finish_reason }] }) =>
    [{ delta: message }, { delta: {}, finish_reason }].map((choice) => ({ id, choices: [{ index: 0, ...choice }] })),
  responses: (response, reply) => {
    const [item] = response.output;
    const at = { output_index: 0, content_index: 0, item_id: item.id };
    return [
      {
        type: "response.created",
        response: { ...response, status: "in_progress", incomplete_details: null, output: [] },
      },
      { type: "response.output_item.added", ...at, item: { ...item, arguments: "", content: [] } },
      reply.tool
        ? { type: "response.function_call_arguments.delta", ...at, delta: item.arguments }
        : { type: "response.output_text.delta", ...at, delta: reply.text },
      { type: "response.output_item.done", ...at, item },
      { type: `response.${response.status}`, response },
    ];
  },
  messages: ({ content: [block], stop_reason, ...message }, reply) => [
    { type: "message_start", message: { ...message, content: [], stop_reason: null } },
    {
      type: "content_block_start",
      index: 0,
      content_block: { ...block, ...(reply.tool ? { input: {} } : { text: "" }) },
    },
    {
      type: "content_block_delta",
      index: 0,
      delta: reply.tool
        ? { type: "input_json_delta", partial_json: argumentText(reply) }
        : { type: "text_delta", text: reply.text },
    },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage: message.usage },
    { type: "message_stop" },
  ],
};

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
            status: "completed",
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
